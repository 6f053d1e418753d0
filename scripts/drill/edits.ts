// The drill's harness leaves a new file in each turn, and says so, and lists those that it finds.
import { existsSync, readFileSync } from "node:fs";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import type { Site } from "./site.ts";

export interface Attempt {
  turn: string;
  request: string;
  /** Absent if its log does not say. */
  found?: string[];
  finished?: string;
}

/** An operator's turns, oldest first. */
export function attemptsOf({ name, machine }: Site): Attempt[] {
  const ledger = new Ledger(machine.dataDir);
  try {
    return ledger.turns.list({ limit: -1 }).reverse().map(({ id, request }) => {
      const path = ledger.turns.logPath(id);
      const log = existsSync(path) ? readFileSync(path, "utf8") : "";
      return {
        turn: `turn ${id} of ${name}`,
        request: request.uri,
        found: /"edits found:([\w -]*)"/.exec(log)?.[1].split(" ").filter(Boolean),
        finished: /"edit finished: ([\w-]+)"/.exec(log)?.[1],
      };
    });
  } finally {
    ledger.close();
  }
}

/** Each attempt must find every edit that the same operator's earlier attempts finished. */
export function lostEdits(attempts: Attempt[]): string[] {
  return [...Map.groupBy(attempts, ({ request }) => request).values()].flatMap((series) =>
    series.flatMap(({ turn, found }, n) =>
      series.slice(0, n).filter(({ finished }) => finished && found && !found.includes(finished))
        .map((earlier) => `${turn} lacks the edit of ${earlier.turn}`)
    )
  );
}
