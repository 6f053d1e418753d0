import { resolve } from "node:path";
import process from "node:process";
import { ROOT } from "./cache.ts";

/** RADIAL_TEST_DIST is a directory of binaries, or `1` for the checkout's `dist`. */
export function distDirectory(): string | undefined {
  const value = process.env.RADIAL_TEST_DIST;
  return value ? resolve(ROOT, value === "1" ? "dist" : value) : undefined;
}

/** The file that starts a program's bundle, where `deno task test` has made one. */
export function bundledEntry(name: string): string | undefined {
  return JSON.parse(process.env.RADIAL_TEST_BUNDLES ?? "{}")[name];
}
