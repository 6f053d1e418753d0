import { UsageError } from "../errors.ts";
import { clip } from "../text/terminal.ts";

/** A record, and optionally the exact version meant. */
export interface Locator {
  uri: string;
  cid?: string;
}

export const MAX_REF_LENGTH = 4096;

const DID = String.raw`did:[a-z]+:[\w.:%-]*[\w.-]`;
const COLLECTION = String.raw`[a-zA-Z][a-zA-Z0-9-]*(?:\.[a-zA-Z0-9-]+)+\.[a-zA-Z][a-zA-Z0-9]*`;
const RKEY = String.raw`(?!\.\.?(?:#|$))[\w.:~-]{1,512}`;
const REF = new RegExp(`^(at://${DID}/${COLLECTION}/${RKEY})(?:#(b[a-z2-7]{58}))?$`);

/** Reads `at://DID/collection/rkey`, with or without `#CID`. */
export function parseRef(text: string): Locator {
  const match = text.length <= MAX_REF_LENGTH ? REF.exec(text.trim()) : null;
  if (!match) {
    throw new UsageError(
      `"${clip(text, 200)}" is not a record reference; use at://DID/collection/rkey#CID`,
    );
  }
  const [, uri, cid] = match;
  return cid ? { uri, cid } : { uri };
}
