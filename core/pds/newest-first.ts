// A first sync for somebody who is watching: the latest goals are stored first, each one whole.
//
// A goal's records are spread over its members' repos, so after some repos no goal is known to be
// right. Here every repo is first downloaded and verified, which is the lesser part of the work. The
// goals are then validated, stored and folded in order of their latest activity.
import { partitionOf } from "../fold/partition.ts";
import type { Stored } from "../records/types.ts";
import { kindOf, splitUri } from "../records/uri.ts";
import type { Replica } from "../replica/replica.ts";
import type { Validator } from "../replica/store.ts";
import type { Cursors } from "./cursors.ts";
import type { VerifiedRecord } from "./verified.ts";

/** As many live goals as any list starts with. */
export const FIRST_GOALS = 50;
/** Stored in one transaction, between which the process does its other work. */
const RECORDS_PER_STEP = 1000;

interface Pending {
  /** No earlier than the goal's `updatedAt` will be. */
  latest: number;
  records: VerifiedRecord[];
}

export class NewestFirst {
  /** Ends when `store` fixes the order. A read that the sync passed over may come later. */
  collecting = true;
  readonly #goals = new Map<string, Pending>();
  readonly #finishes: (() => boolean)[] = [];
  #validate: Validator = () => undefined;

  constructor(
    private readonly context: { replica: Replica; cursors: Cursors; signal: AbortSignal },
  ) {}

  /** Takes a repo's records. Once all are stored, `finish` stores its commit, and says if it could. */
  add(records: VerifiedRecord[], validate: Validator, finish: () => boolean): void {
    this.#validate = validate;
    const others: VerifiedRecord[] = [];
    for (const record of records) {
      const goal = this.#goalOf(record);
      if (goal === undefined) {
        others.push(record);
        continue;
      }
      if (!this.#goals.has(goal)) this.#goals.set(goal, { latest: -Infinity, records: [] });
      const pending = this.#goals.get(goal)!;
      const { createdAt } = record.value as { createdAt?: unknown };
      const time = typeof createdAt === "string" ? Date.parse(createdAt) : NaN;
      if (time > pending.latest) pending.latest = time;
      pending.records.push(record);
    }
    // The grants are among these, and say whose repos to read next.
    this.#apply(others);
    this.#finishes.push(finish);
  }

  /**
   * Calls `onUsable` once the first live goals are those of the whole space, if more are to come.
   * Returns false if another process has meanwhile stored an older commit of some repo.
   */
  async store(onUsable: () => void): Promise<boolean> {
    this.collecting = false;
    const { replica: { index }, signal } = this.context;
    const order = [...this.#goals].sort(([, a], [, b]) => a.latest - b.latest).map(([uri]) => uri);
    const pending = (): Pending | undefined => {
      while (order.length > 0 && !this.#goals.has(order.at(-1)!)) order.pop();
      return this.#goals.get(order.at(-1)!);
    };
    for (let usable = false; pending();) {
      const step: string[] = [];
      for (let size = 0; size < RECORDS_PER_STEP && pending(); step.push(order.pop()!)) {
        size += pending()!.records.length;
      }
      this.#storeGoals(step);
      if (!usable && pending()) {
        // A former member's copies can list a goal before its turn.
        const first = (): { uri: string; updatedAt: string }[] =>
          index.goals({ state: "live", limit: FIRST_GOALS });
        while (this.#storeGoals(first().map(({ uri }) => uri)));
        const last = first()[FIRST_GOALS - 1];
        usable = last && Date.parse(last.updatedAt) > (pending()?.latest ?? -Infinity);
        if (usable) onUsable();
      }
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
    }
    return this.#finishes.splice(0).map((finish) => finish()).every(Boolean);
  }

  /** Also stores the goals that they wait on. Returns whether any was still to be stored. */
  #storeGoals(uris: string[]): boolean {
    const { replica } = this.context;
    const records = uris.flatMap((uri) => this.#goals.get(uri)?.records ?? []);
    if (records.length === 0) return false;
    for (const uri of uris) this.#goals.delete(uri);
    replica.db.transaction(() => {
      this.#apply(records);
      this.#storeGoals(replica.index.awaited());
    });
    return true;
  }

  #apply(records: VerifiedRecord[]): void {
    const { replica, cursors } = this.context;
    replica.db.transaction(() => {
      // Another process may have read a later commit, which has deleted some of these.
      const byRepo = Map.groupBy(records, ({ uri }) => splitUri(uri).did);
      const puts = [...byRepo].flatMap(([did, own]) => cursors.commit(did) ? [] : own);
      replica.apply({ puts }, this.#validate);
    });
  }

  /** The record is not yet validated, so this only orders the work. */
  #goalOf({ uri, value }: VerifiedRecord): string | undefined {
    if ((value as { space?: unknown } | null)?.space !== this.context.replica.space) return;
    const part: unknown = partitionOf({ uri, kind: kindOf(uri), value } as Stored);
    return typeof part === "string" && kindOf(part) === "goal" ? part : undefined;
  }
}
