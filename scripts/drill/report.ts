import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { daemonDirectory } from "../../daemon/ledger/directory.ts";
import { ROOT } from "../../rig/cache.ts";
import { turnsOf } from "./invariants.ts";
import type { Stage } from "./stage.ts";

function tally(words: string[]): string {
  const groups = [...Map.groupBy(words.toSorted(), (word) => word)];
  return groups.map(([word, { length }]) => `${length} ${word}`).join(", ");
}

/** What the drill came to, including what the faults cost although no invariant forbids it. */
export function summarise({ spaces, sites, conducts }: Stage): string {
  const indexes = Object.values(spaces).map(({ index }) => index);
  const requests = indexes.flatMap((index) => index.requests());
  const casualties = indexes.flatMap((index) =>
    index.requests({ states: ["parked"] }).flatMap(({ uri, question }) => {
      const cause = /ended with:\s+(.*)/.exec(index.message(question!.uri)?.body ?? "")?.[1];
      return cause && conducts.get(uri) !== "fail" ? [`  ${uri}: ${cause}`] : [];
    })
  );
  return [
    `Requests, with auto-reviews: ${tally(requests.map(({ state }) => state))}`,
    `Turns: ${tally(sites.flatMap((site) => turnsOf(site)).map(({ state }) => state))}`,
    `Duplicate results: ${requests.flatMap(({ duplicates }) => duplicates).length}`,
    `Parked by a fault: ${casualties.length}`,
    ...casualties,
  ].join("\n");
}

/** Copies each daemon's output and turn logs off its disk, and returns where to. */
export function keepLogs({ sites }: Stage, seed: number): string {
  const directory = join(ROOT, ".cache", "drill", String(seed));
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  for (const [number, { log, machine }] of sites.entries()) {
    writeFileSync(join(directory, `operator-${number}.log`), log);
    const turns = join(daemonDirectory(machine.dataDir), "logs");
    if (existsSync(turns)) cpSync(turns, join(directory, `turns-${number}`), { recursive: true });
  }
  return directory;
}
