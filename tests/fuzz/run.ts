// Feeds every parser damaged and swollen input. caps.test.ts runs it under the caps.
import { Buffer } from "node:buffer";
import process from "node:process";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { RefusedCall } from "../../daemon/forge/github/broker/permit.ts";
import { damaged, floods, swollen } from "./inputs.ts";
import { PARSERS } from "./parsers.ts";

const SEED = 20270101;

for (const [name, make] of Object.entries(PARSERS)) {
  console.error(`Fuzzing ${name}`);
  const { sample: given, limit, read } = await make();
  const sample = Buffer.from(given as Uint8Array);
  await read(sample);
  let slowestMs = 0;
  const attempt = async (input: Buffer) => {
    const before = process.cpuUsage();
    try {
      await read(input);
    } catch (error) {
      if (!(error instanceof RadialError || error instanceof RefusedCall)) throw error;
    }
    const { user, system } = process.cpuUsage(before);
    slowestMs = Math.max(slowestMs, (user + system) / 1000);
  };
  const inputs = [
    [damaged(sample), 200],
    [swollen(sample, limit / 32), 20],
    [swollen(sample, limit), 3],
    [swollen(sample, 2 * limit), 1],
  ] as const;
  for (const [arbitrary, numRuns] of inputs) {
    for (const input of await fc.sample(arbitrary, { seed: SEED, numRuns })) await attempt(input);
  }
  for (const input of floods(limit)) await attempt(input);
  console.log(JSON.stringify({ name, slowestMs, peakKib: process.resourceUsage().maxRSS }));
}
Deno.exit(0);
