import { clearInterval, setInterval } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../core/abortable.ts";
import { messageOf } from "../../core/errors.ts";
import { checkBranchName, checkCommitId } from "../../core/git/branch.ts";
import {
  type Checkout,
  cloneTip,
  createTree,
  moveTree,
  type Owner,
  position,
  type Tree,
} from "./tree.ts";
import { removeTree } from "../remove-tree.ts";
import { baseOf, type Mirror, type Snapshot } from "./mirror.ts";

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
  /** Yields nothing if preparing failed. `seen` is the snapshot whose history it holds. */
  ready: Promise<{ tree: Tree; seen: Snapshot } | undefined>;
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
    if (Date.now() - (this.#warmedAt.get(mirror) ?? 0) < WARM_INTERVAL_MS) return;
    this.#warmedAt.set(mirror, Date.now());
    this.#inBackground(async () => {
      // A first turn may be about to clone the tip, and should not share the line meanwhile.
      if (!mirror.exists) await sleep(REFILL_DELAY_MS, undefined, { signal: this.#options.signal });
      if (this.#taking.get(mirror)) return;
      await mirror.refresh(this.#options.signal);
      await this.#refill(mirror, base);
    });
  }

  async take(
    mirror: Mirror,
    at: { base?: string; branch?: string; commit?: string },
    signal: AbortSignal,
  ): Promise<Checkout> {
    const base = at.base === undefined ? undefined : checkBranchName(at.base);
    const branch = at.branch === undefined ? undefined : checkBranchName(at.branch);
    const commit = at.commit === undefined ? undefined : checkCommitId(at.commit);
    this.#takenAt.set(mirror, Date.now());
    this.#taking.set(mirror, (this.#taking.get(mirror) ?? 0) + 1);
    try {
      const tip = !mirror.exists && commit === undefined &&
        await cloneTip(mirror, { base, branch }, this.#options.owner, signal);
      return tip || await this.#fromMirror(mirror, { base, branch, commit }, signal);
    } finally {
      this.#taking.set(mirror, this.#taking.get(mirror)! - 1);
      this.#inBackground(async () => {
        await sleep(REFILL_DELAY_MS, undefined, { signal: this.#options.signal });
        if (!mirror.latest || !mirror.exists) await mirror.refresh(this.#options.signal);
        if (this.#taking.get(mirror) === 0) await this.#refill(mirror, base);
      });
    }
  }

  /** Resolves once nothing is being prepared. */
  async idle(): Promise<void> {
    while (this.#background.size > 0) await Promise.all(this.#background);
  }

  async #fromMirror(
    mirror: Mirror,
    at: { base?: string; branch?: string; commit?: string },
    signal: AbortSignal,
  ): Promise<Checkout> {
    const { owner } = this.#options;
    const snapshot = await mirror.refresh(signal);
    const base = baseOf(snapshot, at.base);
    if (at.commit !== undefined) await mirror.obtain(at.commit, signal);
    const branch = at.commit === undefined ? at.branch ?? base.name : undefined;
    const commit = at.commit ?? snapshot.branches.get(branch!) ?? base.commit;

    const prepared = await this.#claim(mirror, signal);
    const tree = prepared?.tree ?? await createTree(mirror, commit, owner, signal);
    try {
      if (prepared && (tree.commit !== commit || !sameRefs(prepared.seen, snapshot))) {
        await moveTree(mirror, tree, commit, owner, signal);
      }
      await position(tree, { snapshot, base: base.name, branch });
      const atBase = commit === base.commit;
      // A tree that held unmerged work is not trusted to lose all trace of it when it is moved.
      const giveBack = atBase ? () => this.#takeBack(mirror, tree, snapshot) : undefined;
      return { ...tree, base: base.name, atBase, giveBack };
    } catch (error) {
      await removeTree(tree.dir);
      throw error;
    }
  }

  #takeBack(mirror: Mirror, tree: Tree, seen: Snapshot): void {
    const entry = { mirror, ready: Promise.resolve({ tree, seen }) };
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
    const { commit } = baseOf(seen, base);
    const busy = this.#isBusy(mirror);
    const wanted = busy ? PREPARED_PER_REPOSITORY : 1;

    for (const held of this.#of(mirror)) {
      if (!this.#prepared.includes(held)) continue;
      await (held.ready = held.ready.then(async (was) => {
        if (was === undefined || (was.tree.commit === commit && sameRefs(was.seen, seen))) {
          return was;
        }
        const moved = moveTree(mirror, was.tree, commit, owner, signal);
        return await moved.then(() => ({ tree: was.tree, seen }), async () => {
          await removeTree(was.tree.dir);
          return void this.#discard(held);
        });
      }));
    }
    while (this.#of(mirror).length < wanted && !this.#taking.get(mirror)) {
      if (this.#prepared.length >= MAX_PREPARED) {
        // Only a repository in use displaces another, or idle ones would take turns for ever.
        const victim = this.#prepared.find((other) => other.mirror !== mirror);
        if (!busy || victim === undefined || this.#of(mirror).length > 0) return;
        this.#discard(victim);
      }
      const made = createTree(mirror, commit, owner, signal);
      const entry: Prepared = {
        mirror,
        ready: made.then((tree) => ({ tree, seen }), () => void this.#discard(entry)),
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
      if (held) await removeTree(held.tree.dir);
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

function sameRefs(a: Snapshot, b: Snapshot): boolean {
  return (["branches", "tags"] as const).every((kind) =>
    a[kind].size === b[kind].size && [...a[kind]].every(([name, id]) => b[kind].get(name) === id)
  );
}
