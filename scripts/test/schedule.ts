import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { CACHE } from "../../rig/cache.ts";
import type { TestFile } from "./files.ts";

const TIMES_FILE = join(CACHE, "test-times.json");
/** What a file that has never been timed is taken to last, for each rig module that it loads. */
const SECONDS_PER_WEIGHT = 2;

/** Path to the seconds that the file took when it last passed on this machine. */
export type Times = Record<string, number>;

export function readTimes(): Times {
  try {
    return JSON.parse(readFileSync(TIMES_FILE, "utf8"));
  } catch {
    return {};
  }
}

export async function saveTimes(times: Times): Promise<void> {
  mkdirSync(CACHE, { recursive: true });
  await writeFileAtomic(TIMES_FILE, JSON.stringify({ ...readTimes(), ...times }));
}

/**
 * Runs `jobs` files at a time, longest first so that no long one is left to finish by itself.
 * The files that run alone follow, one by one.
 */
export async function runSideBySide(
  files: TestFile[],
  { jobs, times }: { jobs: number; times: Times },
  run: (file: TestFile) => Promise<void>,
): Promise<void> {
  const length = ({ path, weight }: TestFile): number => times[path] ?? weight * SECONDS_PER_WEIGHT;
  const ordered = files.toSorted((a, b) => length(b) - length(a));
  await pLimit(jobs).map(ordered.filter(({ alone }) => !alone), run);
  await pLimit(1).map(ordered.filter(({ alone }) => alone), run);
}
