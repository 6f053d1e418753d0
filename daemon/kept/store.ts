import { existsSync, linkSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { clearInterval, setInterval } from "node:timers";
import { messageOf } from "../../core/errors.ts";
import { namesIn, readStored } from "../../core/stored.ts";
import { removeTree } from "../remove-tree.ts";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;
const SWEEP_INTERVAL_MS = 600_000;
/** Of the store, so that one turn cannot push out all the others. */
const TURN_SHARE = 0.25;
const TURN_DIRECTORY = /^turn-(\d+)$/;

export interface KeptOptions {
  dataDir: string;
  days: number;
  totalMb: number;
  log(message: string): void;
}

/** What is known of a turn when its agent starts. */
export interface TurnFacts {
  turn: number;
  space: string;
  /** The URIs of its unit and its request. */
  unit: string;
  request: string;
  type: string;
  profile: string;
  /** Where its base branch can be had, if it could write to its checkout. */
  repository?: { url: string; mirror: string };
  /** The base commits of this attempt and the earlier ones, newest first. Its work builds on one. */
  bases?: string[];
  /** What the harness needs to know of its conversation in order to resume it. */
  conversation?: Record<string, unknown>;
}

/** `work` is what was not pushed, with the notes. */
export type Part = "work" | "conversation";

export interface KeptTurn extends TurnFacts {
  directory: string;
  /** Git bundles that a sandbox made. One that would be empty does not exist. */
  bundles: Record<Part, string>;
  /** The sandbox's own files, until they are packed. Nothing but a sandbox may read them. */
  unpacked: string;
}

/**
 * What turns leave behind: a directory for each, with its unpushed work and its conversation.
 * One goes after `days`, or sooner if it is among the oldest past `totalMb`.
 */
export class KeptStore {
  readonly maxTurnBytes: number;
  /** The turns whose directories are being written, which a sweep leaves alone. */
  readonly busy: Map<number, Promise<unknown>> = new Map();
  readonly log: (message: string) => void;
  readonly #options: KeptOptions;
  readonly #root: string;
  readonly #turns = new Map<number, KeptTurn>();
  #timer: ReturnType<typeof setInterval> | undefined;
  #sweeping = Promise.resolve();

  constructor(options: KeptOptions) {
    this.#options = options;
    this.log = options.log;
    this.maxTurnBytes = Math.floor(options.totalMb * MIB * TURN_SHARE);
    this.#root = join(options.dataDir, "kept");
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    for (const name of namesIn(this.#root).filter((name) => TURN_DIRECTORY.test(name))) {
      const facts = readStored<TurnFacts>(join(this.#root, name, "turn.json"));
      if (facts) this.#turns.set(facts.turn, this.#describe(facts));
    }
  }

  /** Newest first. */
  turns(matches: (kept: KeptTurn) => boolean = () => true): KeptTurn[] {
    return [...this.#turns.values()].filter(matches).sort((a, b) => b.turn - a.turn);
  }

  latest(matches: (kept: KeptTurn) => boolean): KeptTurn | undefined {
    return this.turns(matches).at(0);
  }

  get(turn: number): KeptTurn | undefined {
    return this.#turns.get(turn);
  }

  /** Until it has saved any of its own, a turn's work is the work that it started from. */
  async add(facts: TurnFacts, from?: KeptTurn): Promise<KeptTurn> {
    const kept = this.#describe(facts);
    // Turns are numbered afresh if the ledger is lost.
    if (existsSync(kept.directory)) await removeTree(kept.directory);
    mkdirSync(kept.directory);
    if (from && existsSync(from.bundles.work)) linkSync(from.bundles.work, kept.bundles.work);
    // Last, so that an incomplete directory never hides an earlier one.
    this.update(facts);
    return kept;
  }

  update(facts: TurnFacts): void {
    const kept = this.#describe(facts);
    const path = join(kept.directory, "turn.json");
    writeFileSync(`${path}.partial`, JSON.stringify({ version: 1, ...facts }));
    renameSync(`${path}.partial`, path);
    this.#turns.set(facts.turn, kept);
  }

  async remove({ turn, directory }: KeptTurn): Promise<void> {
    this.#turns.delete(turn);
    await removeTree(directory);
  }

  /** Sweeps now, and from time to time until the store is closed. Never rejects. */
  sweep(): Promise<void> {
    this.#timer ??= setInterval(() => this.sweep(), SWEEP_INTERVAL_MS).unref();
    return this.#sweeping = this.#sweeping.then(() => this.#sweep())
      .catch((error) => this.log(`Could not clear up kept work: ${messageOf(error)}`));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.busy.values());
    clearInterval(this.#timer);
    await this.#sweeping;
  }

  #describe(facts: TurnFacts): KeptTurn {
    const directory = join(this.#root, `turn-${facts.turn}`);
    const bundles = {
      work: join(directory, "work.bundle"),
      conversation: join(directory, "conversation.bundle"),
    };
    return { ...facts, directory, bundles, unpacked: join(directory, "unpacked") };
  }

  /** Each request's latest work has the first call on the room, since nothing can replace it. */
  async #sweep(): Promise<void> {
    const latest = new Map(this.turns().reverse().map(({ request, turn }) => [request, turn]));
    const entries = [];
    for (const name of await readdir(this.#root)) {
      const directory = join(this.#root, name);
      const turn = Number(TURN_DIRECTORY.exec(name)?.[1]);
      const usedAt = (await lstat(directory).catch(() => undefined))?.mtimeMs;
      if (usedAt === undefined) continue;
      const kept = this.#turns.get(turn);
      const needed = kept !== undefined && latest.get(kept.request) === turn &&
        existsSync(kept.bundles.work);
      entries.push({ directory, turn, usedAt, needed, bytes: await bytesIn(directory) });
    }
    entries.sort((a, b) => Number(b.needed) - Number(a.needed) || b.usedAt - a.usedAt);
    let room = this.#options.totalMb * MIB;
    for (const { directory, turn, usedAt, bytes } of entries) {
      const fits = bytes <= room && Date.now() - usedAt <= this.#options.days * DAY_MS;
      if (fits || this.busy.has(turn)) room -= bytes;
      else {
        this.#turns.delete(turn);
        await removeTree(directory);
      }
    }
  }
}

async function bytesIn(directory: string): Promise<number> {
  let bytes = 0;
  for (const name of namesIn(directory)) {
    bytes += (await lstat(join(directory, name)).catch(() => undefined))?.size ?? 0;
  }
  return bytes;
}
