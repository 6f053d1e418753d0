import { Buffer } from "node:buffer";
import { isDidKey, publicKeyOf } from "../../identity/did-key.ts";
import type { Records } from "../../records/types.ts";
import { problemWith } from "../../records/validate.ts";
import type { Replica } from "../../replica/replica.ts";
import type { Database } from "../../sqlite.ts";
import { deviceIdOf, type Envelope } from "../envelope.ts";
import { isRelayUrl } from "../relays.ts";
import { type Address, ENDPOINT_PATTERN } from "../wire/transport.ts";

const MIGRATIONS = [`
  CREATE TABLE authors (did TEXT PRIMARY KEY, rev TEXT NOT NULL DEFAULT '') WITHOUT ROWID;
  CREATE TABLE directory_repos (did TEXT PRIMARY KEY, rev TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE directory (
    did TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,
    precedence TEXT NOT NULL, envelope TEXT, PRIMARY KEY (did, id, kind)
  );
`];

export const DIRECTORY_KINDS = ["device", "deviceAddress"] as const;
export type DirectoryKind = typeof DIRECTORY_KINDS[number];

export interface DirectoryRecord {
  kind: string;
  rkey: string;
  value: unknown;
}

/** A published device key. */
export interface Device {
  did: string;
  id: string;
  key: string;
  createdAt: string;
  retired: boolean;
  address?: Address;
}

export function isDirectoryKind(kind: string): kind is DirectoryKind {
  return kind === "device" || kind === "deviceAddress";
}

/** A replica's copy of the device records of everyone whom its space has ever granted. */
export class Directory {
  private readonly db: Database;

  constructor(replica: Replica, readonly founder: string) {
    replica.extend("directory", MIGRATIONS);
    this.db = replica.db;
  }

  /** The founder, and whoever an admitted grant names. Whether the grant counts is the fold's job. */
  authors(): Set<string> {
    const named = this.db.json<string>("SELECT json_quote(did) AS json FROM authors");
    return new Set([this.founder, ...named]);
  }

  /** Adds authors, each with the highest revision seen from it. */
  noteAuthors(revs: Map<string, string>): void {
    this.db.run(
      `INSERT INTO authors SELECT value ->> 0, value ->> 1 FROM json_each(?) WHERE true
       ON CONFLICT (did) DO UPDATE SET rev = max(rev, excluded.rev)`,
      [JSON.stringify([...revs])],
    );
  }

  keepAuthors(dids: Set<string>): void {
    this.db.run("DELETE FROM authors WHERE did NOT IN (SELECT value FROM json_each(?))", [
      JSON.stringify([...dids]),
    ]);
  }

  latestRev(did: string): string | undefined {
    return this.db.get<{ rev: string }>("SELECT rev FROM authors WHERE did = ?", [did])?.rev;
  }

  devices(): Device[] {
    type Row = [string, string, Records["device"], Records["deviceAddress"] | null];
    return this.db.json<Row>(
      `SELECT json_array(d.did, d.id, json(d.value), json(a.value)) AS json
       FROM directory d LEFT JOIN directory a
         ON a.did = d.did AND a.id = d.id AND a.kind = 'deviceAddress'
       WHERE d.kind = 'device'`,
    ).map(([did, id, device, address]) => toDevice(did, id, device, address ?? undefined));
  }

  device(did: string, id: string): Device | undefined {
    return this.devices().find((device) => device.did === did && device.id === id);
  }

  /** The envelopes in which a did:key published one device. */
  envelopes(did: string, id: string): Uint8Array[] {
    return this.db.json<string>(
      `SELECT json_quote(envelope) AS json FROM directory
       WHERE did = ? AND id = ? AND envelope NOTNULL`,
      [did, id],
    ).map((hex) => Buffer.from(hex, "hex"));
  }

  /** Takes a did:key's record. Retirement outranks any revision, so a device cannot undo it. */
  put(envelope: Envelope): void {
    const { did, rkey, kind, value, rev, cid, bytes } = envelope;
    if (!isValid(envelope)) return;
    this.db.run(
      `INSERT INTO directory VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET value = excluded.value, precedence = excluded.precedence, envelope = excluded.envelope
       WHERE excluded.precedence > precedence`,
      [
        did,
        rkey,
        kind,
        JSON.stringify(value),
        `${Number(value.retired === true)} ${rev} ${cid}`,
        Buffer.from(bytes).toString("hex"),
      ],
    );
  }

  /** The revision at which an account's repo was last read. */
  repoRev(did: string): string | undefined {
    return this.db.get<{ rev: string }>("SELECT rev FROM directory_repos WHERE did = ?", [did])
      ?.rev;
  }

  /** An account that no longer exists counts as read, since waiting for it is of no use. */
  noteGone(did: string): void {
    this.db.run("INSERT OR IGNORE INTO directory_repos VALUES (?, '')", [did]);
  }

  /** The authors with a repo that has never been read. */
  unreadAuthors(): string[] {
    return [...this.authors()].filter((did) => !isDidKey(did) && this.repoRev(did) === undefined);
  }

  /** Takes all of an account's records, as its repo holds them at `rev`. Call in a transaction. */
  replace(did: string, rev: string, records: DirectoryRecord[]): void {
    this.db.run("REPLACE INTO directory_repos VALUES (?, ?)", [did, rev]);
    this.db.run("DELETE FROM directory WHERE did = ?", [did]);
    const rows = records.filter(isValid)
      .map(({ rkey, kind, value }) => [did, rkey, kind, JSON.stringify(value), "", null]);
    this.db.insert("REPLACE INTO directory", rows);
  }
}

/** The devices in one identity's directory records. */
export function devicesIn(did: string, records: DirectoryRecord[]): Device[] {
  const valid = records.filter(isValid);
  return valid.filter(({ kind }) => kind === "device").map(({ rkey, value }) => {
    const address = valid.find((other) => other.kind === "deviceAddress" && other.rkey === rkey);
    const where = address?.value as Records["deviceAddress"] | undefined;
    return toDevice(did, rkey, value as Records["device"], where);
  });
}

function toDevice(
  did: string,
  id: string,
  { key, createdAt }: Records["device"],
  where: Records["deviceAddress"] | undefined,
): Device {
  const device = { did, id, key, createdAt, retired: where?.retired === true };
  if (!where || device.retired || !ENDPOINT_PATTERN.test(where.endpoint)) return device;
  const { endpoint, relays = [], addresses = [] } = where;
  return { ...device, address: { endpoint, relays: relays.filter(isRelayUrl), addresses } };
}

/** A device's rkey must be its key's id, so rewriting the record cannot swap the key. */
function isValid({ kind, rkey, value }: DirectoryRecord): boolean {
  if (!isDirectoryKind(kind) || problemWith(kind, value) !== undefined) return false;
  if (kind === "deviceAddress") return true;
  const { key } = value as Records["device"];
  return deviceIdOf(key) === rkey && publicKeyOf(key) !== undefined;
}
