import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, RadialError } from "./errors.ts";

const VERSION = 1;

/** A versioned JSON file's fields: undefined if there is no file, null if it is damaged. */
export function readStored<T>(path: string): T | undefined | null {
  let parsed;
  try {
    parsed = JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    if (error instanceof SyntaxError) return null;
    throw error;
  }
  const { version, ...fields } = parsed ?? {};
  if (version > VERSION) {
    throw new RadialError(`${path} was written by a newer Radial; upgrade this one to use it`);
  }
  return version === VERSION ? fields : null;
}

/** Replaces the file in one step, readable by its owner alone. */
export async function writeStored(
  path: string,
  fields: object,
  { fsync = true } = {},
): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const text = JSON.stringify({ version: VERSION, ...fields }, null, 2) + "\n";
  writeFileAtomic.sync(path, text, { mode: 0o600, fsync });
}

/** The sorted names in a directory, which need not exist. */
export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory).sort();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}
