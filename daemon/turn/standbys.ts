import { clearTimeout, setTimeout } from "node:timers";
import { messageOf } from "../../core/errors.ts";
import type { Environments } from "../environment/environments.ts";
import { Standby, type StandbySpec } from "./standby.ts";

/** Lets a turn make its first call, and a queue take the usual way, before one is made. */
const DELAY_MS = 1000;

/** A standby's place in the list. `standby` is absent until the delay is over. */
interface Entry {
  spec: StandbySpec;
  standby?: Standby;
  timers: { make?: ReturnType<typeof setTimeout>; expire?: ReturnType<typeof setTimeout> };
  /** How many running turns will want it. */
  holders: number;
}

/**
 * The standbys of the projects that were used last: `run.sandbox.warm` for turns, and as many for
 * checks. Each goes once no turn has asked for it for `run.sandbox.warmIdleMs`.
 */
export class Standbys {
  /** The one that was wanted last comes last. */
  #entries: Entry[] = [];
  readonly #leaving = new Set<Promise<void>>();
  #closed = false;

  constructor(
    private readonly environments: Environments,
    private readonly log: (message: string) => void,
  ) {}

  /** Sees that there will be one like this. With `until`, it does not expire before that aborts. */
  keep(spec: StandbySpec, until?: AbortSignal): void {
    const { runner, sandbox: { warm } } = this.environments.settings;
    // A pod's checkout is out of the daemon's reach, and an idle pod holds a reservation.
    if (this.#closed || warm === 0 || runner !== "docker") return;
    const entry = this.#find(spec) ?? { spec, timers: {}, holders: 0 };
    this.#entries = [...this.#entries.filter((other) => other !== entry), entry];
    if (!entry.standby) {
      clearTimeout(entry.timers.make);
      entry.timers.make = setTimeout(() => this.#make(entry), DELAY_MS);
    }
    if (until && !until.aborted) {
      entry.holders++;
      until.addEventListener("abort", () => (entry.holders--, this.#renew(entry)), { once: true });
    }
    this.#renew(entry);
    this.#entries.filter((other) => !other.spec.harness === !spec.harness).slice(0, -warm)
      .forEach((surplus) => this.#drop(surplus));
  }

  /** Hands one over, even if it is still being made. */
  take(spec: StandbySpec): Standby | undefined {
    const entry = this.#find(spec);
    if (entry) this.#remove(entry);
    return entry?.standby;
  }

  /** Resolves once those that are wanted now have been made, with how many there are. */
  async settled(): Promise<number> {
    this.#entries.filter(({ standby }) => !standby).forEach((entry) => this.#make(entry));
    await Promise.allSettled(this.#entries.map(({ standby }) => standby!.made));
    await Promise.all(this.#leaving);
    return this.#entries.length;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#entries.forEach((entry) => this.#drop(entry));
    await Promise.all(this.#leaving);
  }

  #find({ project, repository, harness, writable }: StandbySpec): Entry | undefined {
    return this.#entries.find(({ spec, standby }) =>
      spec.project.uri === project.uri && spec.repository === repository &&
      spec.harness === harness && (spec.writable === writable || standby?.suitsAnyTurn)
    );
  }

  #make(entry: Entry): void {
    clearTimeout(entry.timers.make);
    entry.standby = new Standby(entry.spec, this.environments);
    entry.standby.made.then((made) => made || this.#drop(entry), (error) => {
      if (!this.#entries.includes(entry)) return;
      this.log(`Could not prepare for the next turn: ${messageOf(error)}`);
      this.#drop(entry);
    });
  }

  #renew(entry: Entry): void {
    clearTimeout(entry.timers.expire);
    if (entry.holders > 0 || !this.#entries.includes(entry)) return;
    const { warmIdleMs } = this.environments.settings.sandbox;
    entry.timers.expire = setTimeout(() => this.#drop(entry), warmIdleMs);
  }

  #remove(entry: Entry): void {
    Object.values(entry.timers).forEach((timer) => clearTimeout(timer));
    this.#entries = this.#entries.filter((other) => other !== entry);
  }

  #drop(entry: Entry): void {
    if (!this.#entries.includes(entry)) return;
    this.#remove(entry);
    const leaving = entry.standby?.discard().finally(() => this.#leaving.delete(leaving!));
    if (leaving) this.#leaving.add(leaving);
  }
}
