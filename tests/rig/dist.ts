import { resolve } from "node:path";
import process from "node:process";
import { ROOT } from "./cache.ts";

/** RADIAL_TEST_DIST is a directory of binaries, or `1` for the checkout's `dist`. */
export function distDirectory(): string | undefined {
  const value = process.env.RADIAL_TEST_DIST;
  return value ? resolve(ROOT, value === "1" ? "dist" : value) : undefined;
}
