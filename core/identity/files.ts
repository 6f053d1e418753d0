import { join } from "node:path";
import { namesIn, readStored, writeStored } from "../stored.ts";
import type { Entry, IdentityStore } from "./identities.ts";

/** A DID may be longer than a file name. The entry holds the whole of it. */
const MAX_FILE_NAME = 200;

/** The identity cache of a data directory: a file for each DID. */
export function identityFiles(dataDir: string): IdentityStore {
  const folder = join(dataDir, "identities");
  const pathOf = (did: string): string =>
    join(folder, `${did.replace(/[^\w.-]/g, "_").slice(0, MAX_FILE_NAME)}.json`);
  return {
    read: (did) => readStored<Entry>(pathOf(did)) ?? undefined,
    all: () =>
      namesIn(folder).filter((file) => file.endsWith(".json"))
        .flatMap((file) => readStored<Entry>(join(folder, file)) ?? []),
    write: (entry) => writeStored(pathOf(entry.did), entry, { fsync: false }),
  };
}
