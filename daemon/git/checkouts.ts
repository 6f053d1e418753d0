import { clearInterval, setInterval } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../core/abortable.ts";
import { messageOf } from "../../core/errors.ts";
import { isRecent } from "../../core/recent.ts";
import { type Advance, advanceTree, type LentTree } from "./advance.ts";
import {
  type Checkout,
  createTree,
  type MirroredTree,
  moveTree,
  type Owner,
  position,
} from "./tree.ts";
import { removeTree } from "../remove-tree.ts";
import type { Mirror } from "./mirror.ts";
import { baseOf, DETACHED_BRANCH, type Snapshot, tipOf } from "./snapshot.ts";
import { checkWanted, findStart, type Start, type Wanted } from "./start.ts";

export const PREPARED_PER_REPOSITORY = 2;
export const MAX_PREPARED = 8;
/** A repository with no turn for this long keeps one prepared checkout. */
export const PREPARED_IDLE_MS = 10 * 60_000;
/** After this share of that time, it drops the extra ones that a burst of turns gave back. */
const SHRINK_SHARE = 0.1;
export const WARM_INTERVAL_MS = 60_000;
/** Lets the turn that took a checkout start before its replacement competes for the disk. */
const REFILL_DELAY_MS = 300;

interface Prepared {
  mirror: Mirror;
  /** Yields nothing if preparing failed. */
  ready: Promise<MirroredTree | undefined>;
}

export interface CheckoutsOptions {
  owner: Owner | undefined;
  signal: AbortSignal;
  log(message: string): void;
  /** Default: `PREPARED_IDLE_MS`. */
  idleMs?: number;
}

/** Makes checkouts, and keeps a few ready. One that could be written to never comes back. */
export class Checkouts {
  readonly #options: CheckoutsOptions;
  readonly #idleMs: number;
  /** In the order in which they are handed out. */
  #prepared: Prepared[] = [];
  readonly #takenAt = new Map<Mirror, number>();
  readonly #warmedAt = new Map<Mirror, number>();
  readonly #taking = new Map<Mirror, number>();
  readonly #background = new Set<Promise<unknown>>();

  constructor(options: CheckoutsOptions) {
    this.#options = options;
    this.#idleMs = options.idleMs ?? PREPARED_IDLE_MS;
    const timer = setInterval(() => this.#shrink(), this.#idleMs * SHRINK_SHARE).unref();
    options.signal.addEventListener("abort", () => clearInterval(timer));
  }

  warm(mirror: Mirror, base: string | undefined): void {
    if (isRecent(this.#warmedAt.get(mirror) ?? 0, WARM_INTERVAL_MS)) return;
    this.#warmedAt.set(mirror, Date.now());
    this.#inBackground(async () => {
      if (this.#taking.get(mirror)) return;
      await mirror.refresh(this.#options.signal);
      await this.#refill(mirror, base);
    });
  }

  async take(mirror: Mirror, at: Wanted, signal: AbortSignal): Promise<Checkout> {
    checkWanted(at);
    const base = at.base ?? at.defaultBranch;
    this.#takenAt.set(mirror, Date.now());
    this.#taking.set(mirror, (this.#taking.get(mirror) ?? 0) + 1);
    try {
      return await this.#fromMirror(mirror, at, signal);
    } finally {
      this.#taking.set(mirror, this.#taking.get(mirror)! - 1);
      this.#inBackground(async () => {
        await sleep(REFILL_DELAY_MS, undefined, { signal: this.#options.signal });
        if (mirror.latest && this.#taking.get(mirror) === 0) await this.#refill(mirror, base);
      });
    }
  }

  /** Like `take`, with a tree that is in a sandbox. Yields nothing if only a new one will do. */
  async advance(
    mirror: Mirror,
    lent: LentTree,
    at: Wanted,
    signal: AbortSignal,
  ): Promise<Advance & { checkout: Checkout } | undefined> {
    checkWanted(at);
    if (at.history?.length) return undefined;
    const snapshot = await mirror.refresh(signal);
    const start = await findStart(mirror, snapshot, at, signal);
    const advance = await advanceTree(mirror, lent, { ...start, snapshot }, signal);
    if (!advance) return undefined;
    const since = { commit: lent.commit, changes: advance.changes };
    const tree = { dir: lent.dir, commit: start.commit, lfs: false, seen: snapshot };
    const checkout = { ...this.#checkoutOf(mirror, tree, start), gitDir: mirror.directory, since };
    return { ...advance, checkout };
  }

  /** Resolves once nothing is being prepared. */
  async idle(): Promise<void> {
    while (this.#background.size > 0) await Promise.all(this.#background);
  }

  /** Starts again if another fetch dropped objects meanwhile, since the refs may name them. */
  async #fromMirror(mirror: Mirror, at: Wanted, signal: AbortSignal): Promise<Checkout> {
    for (;;) {
      const snapshot = await mirror.refresh(signal);
      const { generation } = mirror;
      try {
        const checkout = await this.#at(mirror, snapshot, at, signal);
        if (mirror.generation === generation) return checkout;
        await removeTree(checkout.dir);
      } catch (error) {
        if (mirror.generation === generation || signal.aborted) throw error;
      }
    }
  }

  async #at(
    mirror: Mirror,
    snapshot: Snapshot,
    at: Wanted,
    signal: AbortSignal,
  ): Promise<Checkout> {
    const { owner } = this.#options;
    const start = await findStart(mirror, snapshot, at, signal);
    const { base, commit, branch } = start;
    const onBranch = base.name !== DETACHED_BRANCH;
    const history = [];
    for (const id of at.history ?? []) if (await mirror.obtain(id, signal)) history.push(id);
    const commits = [commit, base.commit, ...history];
    const prepared = await this.#claim(mirror, signal);
    const tree = prepared === undefined
      ? await createTree(mirror, commits, owner, signal)
      : prepared.commit === commit && prepared.seen === snapshot && onBranch && !at.history
      ? prepared
      : await moveTree(mirror, prepared, commits, owner, signal);
    try {
      await position(tree, { snapshot, base, branch });
    } catch (error) {
      await removeTree(tree.dir);
      throw error;
    }
    return this.#checkoutOf(mirror, tree, start);
  }

  #checkoutOf(mirror: Mirror, tree: MirroredTree, start: Start): Checkout {
    const { base, trusted, commit, notes } = start;
    const [atBase, onBranch] = [commit === trusted, base.name !== DETACHED_BRANCH];
    // A tree that held unmerged work is not trusted to lose all trace of it when it is moved.
    const giveBack = atBase && onBranch ? () => this.#takeBack(mirror, tree) : undefined;
    const place = { base: base.name, baseCommit: base.commit, trusted, atBase };
    return { dir: tree.dir, commit, lfs: tree.lfs, ...place, notes, giveBack };
  }

  #takeBack(mirror: Mirror, tree: MirroredTree): void {
    const entry = { mirror, ready: Promise.resolve(tree) };
    if (this.#prepared.length >= MAX_PREPARED) this.#discard(entry);
    else this.#prepared.unshift(entry);
  }

  async #claim(mirror: Mirror, signal: AbortSignal): Prepared["ready"] {
    const [first] = this.#of(mirror);
    if (first === undefined) return undefined;
    this.#prepared = this.#prepared.filter((other) => other !== first);
    try {
      return await abortable(first.ready, signal);
    } catch (error) {
      this.#discard(first);
      throw error;
    }
  }

  async #refill(mirror: Mirror, base: string | undefined): Promise<void> {
    const { owner, signal } = this.#options;
    await mirror.compact();
    const seen = mirror.latest!;
    const { commit } = tipOf(seen, base) ?? baseOf(seen, undefined);
    const busy = this.#isBusy(mirror);
    const wanted = busy ? PREPARED_PER_REPOSITORY : 1;

    for (const held of this.#of(mirror)) {
      if (!this.#prepared.includes(held)) continue;
      await (held.ready = held.ready.then((was) =>
        was === undefined || (was.commit === commit && was.seen === seen)
          ? was
          : moveTree(mirror, was, [commit], owner, signal).catch(() => void this.#discard(held))
      ));
    }
    while (this.#of(mirror).length < wanted && !this.#taking.get(mirror)) {
      if (this.#prepared.length >= MAX_PREPARED) {
        // Only a repository in use displaces another, or idle ones would take turns for ever.
        const victim = this.#prepared.find((other) => other.mirror !== mirror);
        if (!busy || victim === undefined || this.#of(mirror).length > 0) return;
        this.#discard(victim);
      }
      const made = createTree(mirror, [commit], owner, signal);
      const entry: Prepared = {
        mirror,
        ready: made.catch(() => void this.#discard(entry)),
      };
      this.#prepared.push(entry);
      await made;
    }
  }

  #isBusy(mirror: Mirror): boolean {
    return Date.now() - (this.#takenAt.get(mirror) ?? 0) < this.#idleMs;
  }

  #shrink(): void {
    for (const [mirror, takenAt] of this.#takenAt) {
      if (Date.now() - takenAt < this.#idleMs * SHRINK_SHARE) continue;
      const kept = this.#isBusy(mirror) ? PREPARED_PER_REPOSITORY : 1;
      this.#of(mirror).slice(kept).forEach((extra) => this.#discard(extra));
    }
  }

  #of(mirror: Mirror): Prepared[] {
    return this.#prepared.filter((prepared) => prepared.mirror === mirror);
  }

  #discard(prepared: Prepared): void {
    this.#prepared = this.#prepared.filter((other) => other !== prepared);
    this.#inBackground(async () => {
      const held = await prepared.ready;
      if (held) await removeTree(held.dir);
    });
  }

  #inBackground(work: () => Promise<void>): void {
    const { signal, log } = this.#options;
    const running = work().catch((error) => {
      if (!signal.aborted) log(`Could not prepare a checkout: ${messageOf(error)}`);
    }).finally(() => this.#background.delete(running));
    this.#background.add(running);
  }
}
