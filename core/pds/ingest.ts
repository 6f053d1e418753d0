import { UnavailableError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import { NAMESPACE } from "../records/uri.ts";
import type { Replica } from "../replica/replica.ts";
import { storeAgain, unknownRecords } from "../replica/unknown.ts";
import type { Commit } from "./commit.ts";
import type { Cursors } from "./cursors.ts";
import { Download } from "./download.ts";
import { diffTree, findKey } from "./mst.ts";
import type { NewestFirst } from "./newest-first.ts";
import { loadRecords, type VerifiedRecord } from "./verified.ts";
import { atHost } from "./xrpc.ts";

/** How often a read starts again because another process stored an older commit meanwhile. */
const MAX_RACES = 10;

export interface Ingest {
  home: Accounts;
  replica: Replica;
  cursors: Cursors;
  signal: AbortSignal;
  /** Takes the records of a repo that is read for the first time, to store them later. */
  newestFirst?: NewestFirst;
}

/** Brings one repo's records up to its latest commit. Returns how many changed. */
export async function ingestRepo(context: Ingest, did: string): Promise<number> {
  const { home, cursors, signal } = context;
  for (let races = 0; races < MAX_RACES; races++) {
    const held = cursors.commit(did);
    const outcome = await atHost(home, did, signal, async (host) => {
      const ignoresSince = cursors.ignoresSince(did);
      const download = new Download(did, host, { held, ignoresSince, signal });
      const changed = await download.readLatest((commit) => applyCommit(context, download, commit));
      if (download.ignoredSince) cursors.note(did, "ignored_since_at", Date.now());
      if (changed !== "raced") await readNewlyKnown(context, download);
      return changed;
    });
    if (outcome !== "raced") return outcome ?? 0;
  }
  throw new UnavailableError(`other processes kept reading ${did} at the same time; try again`);
}

/** The verified tree already named these CIDs, so their blocks need no further proof. */
async function readNewlyKnown({ replica }: Ingest, download: Download): Promise<void> {
  const unknown = unknownRecords(replica, download.did);
  if (unknown.length === 0) return;
  const { isKind, problemWith } = await import("../records/validate.ts");
  const known = unknown.filter(({ kind }) => isKind(kind));
  if (known.length === 0) return;
  const leaves = new Map(known.map(({ uri, cid }) => [keyOf(download.did, uri), cid]));
  storeAgain(replica, await loadRecords(download, "", leaves), problemWith);
}

function keyOf(did: string, uri: string): string {
  return uri.slice(`at://${did}/`.length);
}

/** Puts records that we have just written in the replica, ahead of the commit that proves them. */
export async function ingestOwn(
  { replica, cursors }: Ingest,
  did: string,
  rev: string,
  puts: VerifiedRecord[],
): Promise<void> {
  const { problemWith } = await import("../records/validate.ts");
  replica.db.transaction(() => {
    if ((cursors.commit(did)?.rev ?? "") >= rev) return;
    replica.apply({ puts }, problemWith);
    cursors.addOwnWrites(did, puts.map(({ uri, cid }) => ({ key: keyOf(did, uri), cid, rev })));
  });
}

async function applyCommit(
  { replica, cursors, signal, newestFirst }: Ingest,
  download: Download,
  commit: Commit,
): Promise<number | "raced"> {
  const { did, options: { held } } = download;
  const { rev, root } = commit;
  const kept = (cid: string): Uint8Array | undefined => cursors.node(did, cid);
  const load = download.load.bind(download);
  const diff = await diffTree({ prefix: NAMESPACE, root, previous: held?.root, kept, load });

  // An own write that another client has undone is in neither tree, so no diff shows it.
  const ownWrites = cursors.ownWrites(did, rev);
  for (const { key, cid } of ownWrites.filter(({ key }) => !diff.changed.has(key))) {
    const current = findKey(root, key, (node) => diff.addedNodes.get(node) ?? kept(node));
    if (current === undefined) diff.removed.add(key);
    else if (current !== cid) diff.changed.set(key, current);
  }
  const puts = await loadRecords(download, rev, diff.changed);
  const { problemWith } = await import("../records/validate.ts");

  const store = (puts: VerifiedRecord[]): number | "raced" =>
    replica.db.transaction(() => {
      const stored = cursors.commit(did);
      if (stored?.cid !== held?.cid) return stored && stored.rev >= rev ? 0 : "raced";
      // A first read that was cut short has left records, and no tree to compare this one with.
      for (const uri of held ? [] : replica.held(did).keys()) {
        if (!diff.changed.has(keyOf(did, uri))) diff.removed.add(keyOf(did, uri));
      }
      const deletes = [...diff.removed].map((key) => ({ uri: `at://${did}/${key}`, rev }));
      replica.apply({ puts, deletes }, problemWith);
      cursors.advance(did, commit, diff);
      cursors.dropOwnWrites(did, ownWrites);
      return puts.length + deletes.length;
    });

  signal.throwIfAborted();
  if (held || !newestFirst?.collecting) return store(puts);
  newestFirst.add(puts, problemWith, () => store([]) !== "raced");
  return puts.length;
}
