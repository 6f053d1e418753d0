import { join, resolve } from "node:path";
import process from "node:process";
import envPaths from "env-paths";
import { UsageError } from "./errors.ts";
import { collectionOf, recordUri } from "./records/uri.ts";

/** The folder for replicas of public spaces, and the one for private spaces. */
export type Shelf = "spaces" | "private";

/** Marks a public replica whose space record has not been seen, so that a typo is never listed. */
export const UNCONFIRMED_FILE = "unconfirmed";

/** Windows allows no colon in a file's name, and a space's URI never holds a plus. */
const COLON = process.platform === "win32" ? "+" : ":";

const SPACE_URI = /^at:\/\/(did:[a-z]+:[\w.:%-]+)\/([\w.]+)\/([\w.:~-]+)$/;

/** Where sessions, keys and replicas live: the flag, else the variable, else the platform's place. */
export function dataDirectory(flag?: string): string {
  return resolve(flag || process.env.RADIAL_DATA_DIR || envPaths("radial", { suffix: "" }).data);
}

export function spaceDirectory(dataDir: string, shelf: Shelf, uri: string): string {
  const [, did, collection, rkey] = SPACE_URI.exec(uri) ?? [];
  if (collection !== collectionOf("space")) {
    throw new UsageError(`${uri} is not a space; \`radial space list\` shows the ones held here`);
  }
  return join(dataDir, shelf, `${did}~${rkey}`.replaceAll(":", COLON));
}

/** The inverse of `spaceDirectory`, for a folder's name. A DID never holds a tilde. */
export function spaceOfFolder(name: string): string | undefined {
  const [, did, rkey] = /^(did:[^~]+)~(.+)$/.exec(name.replaceAll(COLON, ":")) ?? [];
  const uri = did && recordUri(did, "space", rkey);
  return SPACE_URI.test(uri) ? uri : undefined;
}
