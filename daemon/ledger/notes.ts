import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Database } from "../../core/sqlite.ts";
import type { Note } from "../decide/attempts.ts";

/** Notes on requests by `uri#cid`, held in memory too since every decision reads them. */
export class NoteTable {
  private readonly notes = new Map<string, Note>();

  constructor(private readonly db: Database) {
    const rows = db.all<{ request: string; value: string }>("SELECT request, value FROM notes");
    for (const { request, value } of rows) this.notes.set(request, JSON.parse(value));
  }

  get all(): ReadonlyMap<string, Note> {
    return this.notes;
  }

  set(request: Ref, note: Note): void {
    this.save(formatRef(request), note);
  }

  /** Forgets the attempts on every version of a request. Generations are never reused. */
  reset(uri: string): boolean {
    const found = [...this.notes].filter(([key]) => key.startsWith(`${uri}#`));
    for (const [key, { generation, round }] of found) {
      this.save(key, { generation, round, failures: 0 });
    }
    return found.length > 0;
  }

  /** Drops the notes untouched since `before` that are not `wanted`. */
  prune(before: number, wanted: (key: string) => boolean): void {
    const old = this.db.all<{ request: string }>("SELECT request FROM notes WHERE touched < ?", [
      before,
    ]);
    const keys = old.map(({ request }) => request).filter((key) => !wanted(key));
    if (keys.length === 0) return;
    this.db.run("DELETE FROM notes WHERE request IN (SELECT value FROM json_each(?))", [
      JSON.stringify(keys),
    ]);
    for (const key of keys) this.notes.delete(key);
  }

  private save(key: string, note: Note): void {
    this.db.transaction(() => {
      this.db.run("REPLACE INTO notes VALUES (?, ?, ?)", [key, JSON.stringify(note), Date.now()]);
      this.db.afterCommit(() => this.notes.set(key, note));
    });
  }
}
