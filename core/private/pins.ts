import { rmSync } from "node:fs";
import { join } from "node:path";
import { spaceDirectory, spaceOfFolder } from "../data-dir.ts";
import { RadialError } from "../errors.ts";
import { namesIn, readStored, writeStored } from "../stored.ts";

const FILE = "space.json";

/** What makes a replica this space and no other. A new space has neither until its first record. */
export interface Pins {
  space: string;
  /** The CID of the space record. */
  genesis?: string;
  /** The device key that signed it, as a did:key. */
  founderKey?: string;
}

export function replicaDirectory(dataDir: string, space: string): string {
  return spaceDirectory(dataDir, "private", space);
}

/** Undefined if this data directory does not hold the space. */
export function readPins(dataDir: string, space: string): Pins | undefined {
  const path = join(replicaDirectory(dataDir, space), FILE);
  const pins = readStored<Pins>(path);
  if (pins === undefined || pins?.space === space) return pins;
  throw new RadialError(`${path} is damaged; delete it and join the space again`);
}

export function writePins(dataDir: string, pins: Pins): Promise<void> {
  return writeStored(join(replicaDirectory(dataDir, pins.space), FILE), pins);
}

export function removePins(dataDir: string, space: string): void {
  rmSync(join(replicaDirectory(dataDir, space), FILE), { force: true });
}

/** The URIs of the private spaces in a data directory. */
export function privateSpaces(dataDir: string): string[] {
  const shelf = join(dataDir, "private");
  return namesIn(shelf).flatMap((name) => {
    const space = spaceOfFolder(name);
    return space && namesIn(join(shelf, name)).includes(FILE) ? [space] : [];
  });
}
