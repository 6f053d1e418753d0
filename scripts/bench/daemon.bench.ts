// What a daemon costs when idle in a large space, and to restart.
import { readFileSync } from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Account, createAccount } from "../../rig/accounts.ts";
import type { Operator } from "../../rig/operator.ts";
import { generateCorpus, publishCorpus } from "./corpus.ts";
import { openSite, residentMb, type Site } from "./daemon-site.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

const MEMBERS = 20;
/** Of /proc's CPU times. */
const TICKS_PER_SECOND = 100;

function cpuSeconds({ daemon }: Operator): number {
  const fields = readFileSync(`/proc/${daemon.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

/** From starting the process to the time on its `ready` line. */
async function restart({ operator }: Site): Promise<number> {
  const began = Date.now();
  await operator.start();
  const [, time] = await operator.daemon.waitFor(/(\S+) info The daemon is ready/);
  await operator.stop();
  return Date.parse(time) - began;
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const [records, idleMs] = quick ? [5000, 20_000] : [100_000, 120_000];
  const accounts: Account[] = [];
  while (accounts.length < MEMBERS - 1) {
    accounts.push(await createAccount(accounts.length % 2 ? "a" : "b"));
  }
  const corpus = generateCorpus({ records, members: accounts.map(({ did }) => did) });
  process.stderr.write(`publishing ${records} records\n`);
  await publishCorpus(corpus, accounts);
  const image = await instantImage();
  await using large = await openSite(accounts[0], image, corpus.space);
  await using empty = await openSite(await createAccount("a"), image);

  const restarts = await interleave(
    { large: () => restart(large), empty: () => restart(empty) },
    { runs: quick ? 3 : 10 },
  );
  const { operator } = large;
  await operator.start();
  await sleep(idleMs / 4);
  const before = cpuSeconds(operator);
  await sleep(idleMs);
  const cpu = (cpuSeconds(operator) - before) / (idleMs / 1000) * 100;
  const idle = residentMb(operator);

  const size = `${records} records, ${MEMBERS} members`;
  return [
    figure({ name: `idle daemon CPU, ${size}`, value: cpu, baseline: 1, unit: "%", atMost: 1 }),
    figure({
      name: `idle daemon memory, ${size}`,
      value: idle,
      baseline: 250,
      unit: "MB",
      atMost: 1,
    }),
    figure({
      name: `daemon restart at ${records} records`,
      value: restarts.large,
      baseline: restarts.empty,
      unit: "ms",
      atMost: 2,
    }),
  ];
}
