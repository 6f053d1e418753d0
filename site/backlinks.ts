// A backlink index knows which records, in any repo, name a URI or DID. It only says where to look.
import { isDid } from "../core/identity/syntax.ts";
import { xrpc } from "../core/pds/xrpc.ts";
import type { Kind } from "../core/records/types.ts";
import { collectionOf, recordUri } from "../core/records/uri.ts";
import { settings } from "./settings.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 20;

interface Page {
  records?: { did: string; rkey: string }[];
  cursor?: string | null;
}

/** The records of a kind whose `field` is `subject`. None if the site has no index. */
export async function backlinks(subject: string, kind: Kind, field: string): Promise<string[]> {
  const found: string[] = [];
  const source = `${collectionOf(kind)}:${field}`;
  let cursor: string | undefined;
  for (let pages = 0; settings.backlinks && pages < MAX_PAGES; pages++) {
    const page: Page = await xrpc(settings.backlinks, "blue.microcosm.links.getBacklinks", {
      params: { subject, source, limit: PAGE_SIZE, cursor },
      trusted: true,
    });
    for (const { did, rkey } of page.records ?? []) {
      if (isDid(did)) found.push(recordUri(did, kind, rkey));
    }
    cursor = page.cursor ?? undefined;
    if (!cursor) break;
  }
  return found;
}
