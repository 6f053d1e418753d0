// Where this machine's person wants to be told, and which inbox items each place has had.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { RadialError, UsageError } from "../errors.ts";
import { openDatabase } from "../sqlite-file.ts";
import type { Database } from "../sqlite.ts";
import { type NotifierKind, notifierOf } from "./registry.ts";

const MIGRATIONS = [`
  CREATE TABLE destinations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, json TEXT);
  -- The inboxes that a destination has seen whole, after which nothing counts as backlog.
  CREATE TABLE followed (
    destination INTEGER REFERENCES destinations ON DELETE CASCADE, inbox TEXT,
    PRIMARY KEY (destination, inbox)
  ) WITHOUT ROWID;
  -- A try is counted before it is made, so that one cut short by a crash is known.
  CREATE TABLE items (
    destination INTEGER REFERENCES destinations ON DELETE CASCADE, key TEXT,
    tries INTEGER NOT NULL, done INTEGER NOT NULL, PRIMARY KEY (destination, key)
  ) WITHOUT ROWID;
`];

export interface Destination {
  id: number;
  name: string;
  kind: NotifierKind;
  settings: unknown;
  /** Only this space, or only this person's inbox. */
  space?: string;
  did?: string;
  /** The private spaces whose text it may have. */
  includePrivate: string[];
  addedAt: string;
  sentAt?: string;
  /** Why the last try failed, if it did. */
  problem?: string;
}

export type NewDestination = Pick<Destination, "kind" | "space" | "did"> & {
  name?: string;
  words: string[];
  includePrivate?: string[];
};

/** Without its secrets. */
export type DestinationRow = Omit<Destination, "id" | "settings"> & { to: string };

export async function rowOf({ id: _, settings, ...rest }: Destination): Promise<DestinationRow> {
  return { ...rest, to: (await notifierOf(rest.kind)).describe(settings) };
}

export function notifyDirectory(dataDir: string): string {
  return join(dataDir, "notify");
}

export class Destinations implements Disposable {
  readonly #path: string;
  #opened?: Database;

  constructor(dataDir: string) {
    this.#path = join(notifyDirectory(dataDir), "notify.db");
  }

  get #db(): Database {
    if (this.#opened) return this.#opened;
    const options = { name: "notification settings", migrations: MIGRATIONS, durable: true };
    this.#opened = openDatabase(this.#path, options);
    this.#opened.exec("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
    return this.#opened;
  }

  all(): Destination[] {
    if (!this.#opened && !existsSync(this.#path)) return [];
    return this.#db.json(
      "SELECT json_set(json, '$.id', id, '$.name', name) AS json FROM destinations ORDER BY id",
    );
  }

  named(name: string): Destination {
    const found = this.all().find((each) => each.name === name.trim().toLowerCase());
    if (found) return found;
    throw new RadialError(`no destination is named ${name}; see \`radial notify list\``);
  }

  async add(
    { name: given, words, includePrivate = [], ...rest }: NewDestination,
  ): Promise<Destination> {
    const name = (given ?? rest.kind).trim().toLowerCase();
    if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,39}$/u.test(name)) {
      throw new UsageError("that cannot be a name; use up to 40 letters, digits and hyphens");
    }
    const settings = (await notifierOf(rest.kind)).configure(words);
    const json = { ...rest, settings, includePrivate, addedAt: new Date().toISOString() };
    const sql = "INSERT OR IGNORE INTO destinations (name, json) VALUES (?, ?)";
    if (this.#db.run(sql, [name, JSON.stringify(json)])) return this.named(name);
    throw new RadialError(
      `there is already a destination named ${name}; remove it, or give another name`,
    );
  }

  remove(name: string): Destination {
    const found = this.named(name);
    this.#db.run("DELETE FROM destinations WHERE id = ?", [found.id]);
    return found;
  }

  /** Records how a try went: with no problem, it arrived. */
  report({ id }: Destination, problem?: string): void {
    const change = problem ? { problem } : { problem: null, sentAt: new Date().toISOString() };
    const sql = "UPDATE destinations SET json = json_patch(json, ?) WHERE id = ?";
    this.#db.run(sql, [JSON.stringify(change), id]);
  }

  follows({ id }: Destination, inbox: string): boolean {
    const sql = "SELECT 1 FROM followed WHERE destination = ? AND inbox = ?";
    return this.#db.get(sql, [id, inbox]) !== undefined;
  }

  follow({ id }: Destination, inbox: string): void {
    const sql = "INSERT OR IGNORE INTO followed SELECT id, ? FROM destinations WHERE id = ?";
    this.#db.run(sql, [inbox, id]);
  }

  /** Those of the keys that it has not had, each with its tries so far, the least tried first. */
  owed({ id }: Destination, keys: string[]): [key: string, tries: number][] {
    return this.#db.json(
      `SELECT json_array(value, ifnull(tries, 0)) AS json FROM json_each(?) AS wanted
       LEFT JOIN items ON destination = ? AND items.key = value
       WHERE done IS NOT 1 ORDER BY ifnull(tries, 0), wanted.key`,
      [JSON.stringify(keys), id],
    );
  }

  /** Counts a try of each key, or closes it. False if the destination has been removed. */
  mark({ id }: Destination, keys: string[], state: "tried" | "done"): boolean {
    const sql = `INSERT INTO items SELECT destinations.id, value, 1, ?
      FROM destinations, json_each(?) WHERE destinations.id = ?
      ON CONFLICT DO UPDATE SET tries = tries + 1, done = max(done, excluded.done)`;
    return this.#db.run(sql, [Number(state === "done"), JSON.stringify(keys), id]) > 0;
  }

  [Symbol.dispose](): void {
    this.#opened?.close();
  }
}
