import { SCHEMAS } from "../records/schemas.ts";
import type { Kind } from "../records/types.ts";
import { collectionOf } from "../records/uri.ts";

/**
 * All that an OAuth sign-in asks for: to write Radial's collections, and to upload their blobs. A
 * scope cannot name a namespace, so a sign-in does not cover a collection that is added later.
 */
export const OAUTH_SCOPE: string = [
  "atproto",
  ...(Object.keys(SCHEMAS) as Kind[]).map((kind) => `repo:${collectionOf(kind)}`),
  "blob:*/*",
].join(" ");
