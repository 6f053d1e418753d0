// A sandbox's directory can hold a note that names a part of it to move elsewhere when the rest is
// removed. The note is on disk, outside the mounts, so the sweep after a crash obeys it too.
import { rmSync, writeFileSync } from "node:fs";
import { chmod, rename } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../../core/errors.ts";
import { readStored } from "../../../core/stored.ts";

const NOTE = "preserve.json";

interface Note {
  /** A path inside the sandbox, which is also where it lies under the sandbox's directory. */
  inside: string;
  to: string;
}

/** Returns a function that withdraws the note. */
export function notePreserved(directory: string, note: Note): () => void {
  writeFileSync(join(directory, NOTE), JSON.stringify({ version: 1, ...note }));
  return () => rmSync(join(directory, NOTE), { force: true });
}

/** One rename, which reads nothing that the sandbox wrote. */
export async function movePreserved(directory: string): Promise<void> {
  const note = readStored<Note>(join(directory, NOTE));
  if (!note) return;
  const from = join(directory, note.inside);
  try {
    await chmod(from, 0o755);
    await rename(from, note.to);
  } catch (error) {
    // It was moved by an earlier try, or is no longer wanted.
    if (codeOf(error) !== "ENOENT") throw error;
  }
}
