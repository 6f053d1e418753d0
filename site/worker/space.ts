// One space in a browser: its replica, kept current, and the context that operations run in.
import { sleep } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import type { Signer } from "../../core/identity/http.ts";
import type { Entry, IdentityStore } from "../../core/identity/identities.ts";
import { LiveSpace } from "../../core/live-space.ts";
import type { Context } from "../../core/operations/operation.ts";
import { PdsBus } from "../../core/pds/bus.ts";
import { fetchRecord } from "../../core/pds/records.ts";
import { writePublic } from "../../core/pds/write.ts";
import { Replica } from "../../core/replica/replica.ts";
import { accountsOf } from "../accounts.ts";
import { settings } from "../settings.ts";
import type { Opening, Progress } from "../wire.ts";
import { CommentFinder } from "./comments.ts";
import { openStorage } from "./sqlite.ts";

const HANDLE_WAIT_MS = 10_000;
const IF_PRIVATE = "a private space opens only with `radial web`, on a member's machine";

const MIGRATIONS = [
  `CREATE TABLE site_identities (did TEXT PRIMARY KEY, json TEXT NOT NULL);
   -- Has a row once a first sync has ended. Until then a visit waits for the latest goals.
   CREATE TABLE site_synced (at INTEGER NOT NULL);`,
];

export interface OpenSpace {
  live: LiveSpace;
  stored: boolean;
  contextOf(viewer: string | undefined): Context;
}

export interface Listeners {
  send: Signer["fetchHandler"];
  onProgress(progress: Progress): void;
  /** The stored replica has failed and is being deleted, so this worker is of no more use. */
  onBroken(discarded: Promise<unknown>): void;
}

export async function openSpace(
  { space, stored: mayStore }: Opening,
  { send, onProgress, onBroken }: Listeners,
): Promise<OpenSpace> {
  if (space.startsWith("at://did:key:")) throw new RadialError(IF_PRIVATE);
  const closing = new AbortController();
  const { signal } = closing;
  const close = (): Promise<unknown> => {
    closing.abort();
    // Not in the midst of the call that failed.
    return sleep(0).then(discard).catch(() => {});
  };
  const { db, stored, discard } = await openStorage(
    space,
    mayStore,
    () => signal.aborted || onBroken(close()),
  );
  // Tabs hear of a change through this one worker, so there is nobody else to tell.
  const replica = new Replica("this browser", space, db, { announce() {}, listen() {} });
  replica.extend("site", MIGRATIONS);
  const accounts = accountsOf(identityRows(replica), send);
  const { identities } = accounts;
  const { index } = replica;
  const bus = new PdsBus(accounts, replica);
  const learnNames = (dids: string[]): Promise<void> =>
    identities.learnHandles(dids, AbortSignal.timeout(HANDLE_WAIT_MS));
  const { jetstream } = settings;
  const { warn } = console;
  const synced = db.get("SELECT 1 FROM site_synced") !== undefined;
  const live = new LiveSpace(bus, { identities, learnNames }, {
    signal,
    jetstream,
    warn,
    onProgress: synced ? undefined : onProgress,
  });

  if (!synced) {
    await live.usable;
    if (index.space().cid === undefined) {
      const [failure] = live.failures;
      await close();
      throw new RadialError(
        failure
          ? `could not read this space: ${failure.reason}`
          : `there is no public space at this link; check it, or note that ${IF_PRIVATE}`,
      );
    }
    live.firstSync.then(() =>
      live.partial || db.run("INSERT INTO site_synced VALUES (?)", [Date.now()])
    )
      .catch(warn);
  }

  const finder = new CommentFinder(accounts, live, signal);
  const nameOf = (did: string): string =>
    identities.handleOf(did) ?? index.space().names[did] ?? did;
  const contextOf = (viewer: string | undefined): Context => {
    const me: Context["me"] = () => {
      if (viewer) return { profile: nameOf(viewer), did: viewer };
      throw new RadialError("you are not signed in; sign in to do that");
    };
    return {
      index,
      isPrivate: false,
      me,
      viewer: () => viewer,
      openBus: () => Promise.resolve(bus),
      identities,
      nameOf,
      learnNames: (dids) => live.learnNames(dids),
      fetchRecord: ({ uri, cid }) => fetchRecord(accounts, uri, { cid }),
      publish: async (record) => (await writePublic(accounts, me(), [record]))[0],
      findComments: (goal) => finder.on(goal),
      warn,
    };
  };
  return { live, stored, contextOf };
}

function identityRows({ db }: Replica): IdentityStore {
  return {
    read: (did) => db.json<Entry>("SELECT json FROM site_identities WHERE did = ?", [did])[0],
    all: () => db.json<Entry>("SELECT json FROM site_identities"),
    write: (entry) =>
      db.insert("REPLACE INTO site_identities", [[entry.did, JSON.stringify(entry)]]),
  };
}
