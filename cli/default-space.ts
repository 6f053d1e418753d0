import { join } from "node:path";
import { dataDirectory } from "../core/data-dir.ts";
import { readStored, writeStored } from "../core/stored.ts";

function file(): string {
  return join(dataDirectory(), "default-space.json");
}

/** The space that was chosen for commands that name none. */
export function defaultSpace(): string | undefined {
  return readStored<{ space: string }>(file())?.space;
}

export async function setDefaultSpace(space: string): Promise<void> {
  // Reading first refuses a newer format before it is overwritten.
  if (defaultSpace() !== space) await writeStored(file(), { space });
}
