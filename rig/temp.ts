import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Relative path to contents. */
export type Files = Record<string, string | Uint8Array>;

/** A new directory, holding `files`. It lies in the run's TMPDIR, which the rig removes. */
export function tempDir(files: Files = {}): string {
  const directory = mkdtempSync(join(tmpdir(), "t"));
  writeFiles(directory, files);
  return directory;
}

/** Writes `files` under `directory`. A text that starts with `#!` is made executable. */
export function writeFiles(directory: string, files: Files): void {
  for (const [name, contents] of Object.entries(files)) {
    const path = join(directory, name);
    const script = typeof contents === "string" && contents.startsWith("#!");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents, { mode: script ? 0o755 : 0o644 });
  }
}
