// A replica may be its space's only copy. So on each day that it changes it is copied whole, and
// the envelopes that it admits meanwhile are appended to that day's journal.
import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import type { Kind } from "../records/types.ts";
import { REPLICA_FILE, SNAPSHOT_FOLDER } from "../replica/damage.ts";
import { connect } from "../sqlite-file.ts";
import { namesIn } from "../stored.ts";
import { type Envelope, IDENTITY_KEY } from "./envelope.ts";
import { STANDING_KINDS } from "./revocation.ts";
import type { PrivateSpace } from "./space.ts";

export const KEPT_SNAPSHOTS = 5;
/** More at once come from a peer or an archive, which can give them again. */
const MAX_JOURNALLED_BATCH = 1000;

/** Call once they are committed. */
export function journal(space: PrivateSpace, envelopes: Envelope[]): void {
  const kept = envelopes.length <= MAX_JOURNALLED_BATCH
    ? envelopes
    // Enough to find that peer, and to serve nobody who has been put out.
    : envelopes.filter(({ kind, device }) =>
      STANDING_KINDS.includes(kind as Kind) || device === IDENTITY_KEY
    );
  // Each line starts afresh, in case the last was cut short.
  const lines = kept.map(({ bytes }) => `\n${Buffer.from(bytes).toString("base64")}`).join("");
  attempt(space, (folder) => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.appendFileSync(join(folder, `${today()}.journal`), lines, { mode: 0o600 });
  });
}

/** Each journal's envelopes, oldest first. They are as untrusted as a peer's. */
export function* journals({ replica }: PrivateSpace): Generator<Uint8Array[]> {
  const folder = join(replica.directory, SNAPSHOT_FOLDER);
  for (const name of namesIn(folder).filter((name) => name.endsWith(".journal"))) {
    yield fs.readFileSync(join(folder, name), "latin1").split("\n").filter(Boolean)
      .map((line) => Buffer.from(line, "base64"));
  }
}

/** Keeps a second copy of each blob, for as long as no other machine has a part in the space. */
export function spareBlobs(space: PrivateSpace): void {
  attempt(space, () => {
    if (space.state.get("hints")) return;
    const endpoints = new Set(space.servedDevices().map(({ address }) => address.endpoint));
    if (endpoints.size <= 1) space.blobs.spareAll();
  });
}

/** Takes one if the replica has changed since the day of the last, or else if `now`. */
export function takeSnapshot(space: PrivateSpace, { now = false, day = today() } = {}): void {
  spareBlobs(space);
  attempt(space, (folder) => {
    const names = namesIn(folder);
    const taken = names.filter((name) => name.endsWith(".db"));
    const last = taken.at(-1)?.slice(0, day.length) ?? "";
    const changed = last === "" ||
      names.some((name) => name.endsWith(".journal") && name.slice(0, day.length) > last);
    if (!(now || (changed && last < day)) || !space.replica.record(space.uri)) return;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    copy(join(space.replica.directory, REPLICA_FILE), join(folder, `${day}.db`));
    const [oldest] = [...new Set([...taken, `${day}.db`])].sort().slice(-KEPT_SNAPSHOTS);
    for (const name of names) if (name < oldest) fs.rmSync(join(folder, name), { force: true });
  });
}

/** SQLite reads every row to make the copy, so a damaged replica displaces no good snapshot. */
function copy(from: string, to: string): void {
  const partial = `${to}.${randomUUID()}.partial`;
  const db = connect(from);
  try {
    fs.writeFileSync(partial, "", { mode: 0o600 });
    db.run("VACUUM INTO ?", [partial]);
    fs.renameSync(partial, to);
  } finally {
    db.close();
    fs.rmSync(partial, { force: true });
  }
}

/** The write that this follows has succeeded, and must be reported so. */
function attempt({ replica, home }: PrivateSpace, work: (folder: string) => void): void {
  const folder = join(replica.directory, SNAPSHOT_FOLDER);
  try {
    work(folder);
  } catch (error) {
    home.warn(`Cannot keep a snapshot in ${folder}: ${messageOf(error)}`);
  }
}

function today(): string {
  return new Date().toISOString().slice(0, "2027-01-01".length);
}
