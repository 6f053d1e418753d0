// A space that some page is showing: kept current until the signal aborts.
import { abortable } from "./abortable.ts";
import type { Bus, SyncOptions, SyncReport } from "./bus.ts";
import { messageOf } from "./errors.ts";
import type { SpaceView } from "./fold/views.ts";
import { follow, type FollowOptions } from "./follow.ts";
import type { Context } from "./operations/operation.ts";

/** A write waits this long for the first sync, and then goes on with what is held. */
const FIRST_SYNC_WAIT_MS = 10_000;

export class LiveSpace {
  /** The members that the last sync could not read. */
  failures: SyncReport["failures"] = [];
  /** It never rejects. */
  readonly firstSync: Promise<void>;
  /** Resolves when the latest goals can be shown, which is no later. It never rejects. */
  readonly usable: Promise<void>;
  /** The first sync has stored the latest goals, and older ones are still to come. */
  partial = false;
  #changed = Promise.withResolvers<void>();
  #seq = -1;
  /** From the clock, so that a page never takes a successor's version for one it has seen. */
  #version = Date.now();
  #space?: SpaceView;

  constructor(
    readonly bus: Bus,
    private readonly names: Pick<Context, "identities" | "learnNames">,
    options: FollowOptions & Pick<SyncOptions, "onProgress">,
  ) {
    const { signal, warn, onProgress } = options;
    const report = (error: unknown): void => {
      if (!signal.aborted) warn(`Cannot sync ${bus.replica.space}: ${messageOf(error)}`);
    };
    const onReport = ({ failures }: SyncReport): void => {
      const same = !this.partial && JSON.stringify(failures) === JSON.stringify(this.failures);
      this.failures = failures;
      this.partial = false;
      if (!same) this.announce();
    };
    const early = Promise.withResolvers<void>();
    const onUsable = (): void => {
      this.partial = true;
      early.resolve();
    };
    this.firstSync = bus.sync({ signal, onProgress, onUsable }).then(onReport, report);
    this.usable = Promise.race([early.promise, this.firstSync]);
    follow(bus, { ...options, onReport }, () => void this.#look()).catch(report);
  }

  /** A number that differs after anything a page shows has changed. Waits while it is `seen`. */
  async version(seen?: number, signal?: AbortSignal): Promise<number> {
    if (seen === this.#version && signal) {
      await abortable(this.#changed.promise, signal).catch(() => {});
    }
    return this.#version;
  }

  async readyToWrite(): Promise<void> {
    await abortable(this.firstSync, AbortSignal.timeout(FIRST_SYNC_WAIT_MS)).catch(() => {});
    // All that is left to do is local, and a write such as a removal depends on every goal.
    if (this.partial) await this.firstSync;
  }

  /** Runs a read. What it fails to find may be in a goal that is still to come, so it is run again. */
  async read<Output>(run: () => Output | Promise<Output>): Promise<Output> {
    const { partial } = this;
    try {
      return await run();
    } catch (error) {
      if (!partial) throw error;
      await this.firstSync;
      return await run();
    }
  }

  async learnNames(dids: string[]): Promise<void> {
    const known = (): string => dids.map((did) => this.names.identities.handleOf(did)).join();
    const before = known();
    await this.names.learnNames(dids);
    if (known() !== before) this.announce();
  }

  /** Has the pages read again. */
  announce(): void {
    this.#version++;
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }

  #look(): void {
    const seq = this.bus.replica.seq();
    if (seq === this.#seq) return;
    this.#seq = seq;
    const space = this.bus.replica.index.space();
    if (space !== this.#space) {
      this.#space = space;
      this.learnNames(space.members.map(({ did }) => did)).catch(() => {});
    }
    this.announce();
  }
}
