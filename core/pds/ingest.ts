import { UnavailableError } from "../errors.ts";
import type { Home } from "../home.ts";
import { NAMESPACE } from "../records/uri.ts";
import type { Replica } from "../replica/replica.ts";
import type { Commit } from "./commit.ts";
import type { Cursors } from "./cursors.ts";
import { Download } from "./download.ts";
import { diffTree, findKey } from "./mst.ts";
import { loadRecords, type VerifiedRecord } from "./verified.ts";
import { atHost } from "./xrpc.ts";

/** How often a read starts again because another process stored an older commit meanwhile. */
const MAX_RACES = 10;

export interface Ingest {
  home: Home;
  replica: Replica;
  cursors: Cursors;
  signal: AbortSignal;
}

/** Brings one repo's records up to its latest commit, all or nothing. Returns how many changed. */
export async function ingestRepo(context: Ingest, did: string): Promise<number> {
  const { home, cursors, signal } = context;
  for (let races = 0; races < MAX_RACES; races++) {
    const held = cursors.commit(did);
    const outcome = await atHost(home, did, signal, (host) => {
      const download = new Download(did, host, { held, signal });
      return download.readLatest((commit) => applyCommit(context, download, commit));
    });
    if (outcome !== "raced") return outcome ?? 0;
  }
  throw new UnavailableError(`other processes kept reading ${did} at the same time; try again`);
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
    const keyOf = (uri: string): string => uri.slice(`at://${did}/`.length);
    cursors.addOwnWrites(did, puts.map(({ uri, cid }) => ({ key: keyOf(uri), cid, rev })));
  });
}

async function applyCommit(
  { replica, cursors, signal }: Ingest,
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
  const deletes = [...diff.removed].map((key) => ({ uri: `at://${did}/${key}`, rev }));
  const { problemWith } = await import("../records/validate.ts");

  signal.throwIfAborted();
  return replica.db.transaction(() => {
    const stored = cursors.commit(did);
    if (stored?.cid !== held?.cid) return stored && stored.rev >= rev ? 0 : "raced";
    replica.apply({ puts, deletes }, problemWith);
    cursors.advance(did, commit, diff);
    cursors.dropOwnWrites(did, ownWrites);
    return puts.length + deletes.length;
  });
}
