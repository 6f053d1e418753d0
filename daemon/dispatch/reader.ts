import { once } from "node:events";
import type { Bus } from "../../core/bus.ts";
import type { SpaceStatus } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import type { Context } from "./context.ts";

type Needs = Pick<Context, "settings" | "log" | "wake" | "signal">;

/** How long a silent member may delay a start-up or a late write. */
const CATCH_UP_MS = 5000;
const INSIST_EVERY_MS = 1000;
/** A poll is one call for each member. Past this many, polls thin out to fit a PDS's rate limit. */
const MEMBERS_PER_POLL = 40;

/** Keeps one space's replica current: on wake-ups, and by polling as the backstop. */
export class Reader {
  /** Whether the members have been asked since this daemon started. */
  caughtUp: boolean = false;
  syncedAt: string | undefined;
  /** When the last successful read of each member began. */
  private readonly readAt = new Map<string, number>();
  private readonly awaited = new Set<string>();
  private pollCredit = 0;
  private readonly failures = new Map<string, string>();
  /** The members being read on a wake-up, and whether another came meanwhile. */
  private readonly woken = new Map<string | undefined, boolean>();

  /** `members` names the repos that a poll reads. */
  constructor(
    private readonly bus: Bus,
    private readonly context: Needs,
    private readonly members: () => string[],
  ) {}

  start(): void {
    const { settings: { jetstream, pollMs }, signal, wake } = this.context;
    this.bus.replica.watch(signal, wake);
    this.bus.watch({ signal, jetstream, onWake: (did) => this.hint(did) });
    const poll = setInterval(() => this.poll(), pollMs);
    signal.addEventListener("abort", () => clearInterval(poll));
    void this.refresh().then(() => {
      this.caughtUp = true;
      wake();
    });
  }

  /** The members that hold up dispatch. */
  unread(): string[] {
    return this.bus.unread().filter((did) => !this.context.settings.waive.includes(did));
  }

  /**
   * Whether the replica has what a member had written by then, or dispatch does not wait for them.
   * If not, their next read wakes the loop.
   */
  hasRead(did: string, time: number): boolean {
    const read = this.lastRead(did) >= time || this.context.settings.waive.includes(did);
    if (!read) this.awaited.add(did);
    return read;
  }

  unreachable(): SpaceStatus["unreachable"] {
    return [...this.failures].map(([did, reason]) => ({ did, reason }));
  }

  /** Reads a member soon, or all of them. A burst of hints costs two reads at most. */
  hint(did?: string): void {
    if (this.woken.has(did)) return void this.woken.set(did, true);
    this.woken.set(did, false);
    void this.sync(did === undefined ? undefined : [did]).then(() => {
      const again = this.woken.get(did);
      this.woken.delete(did);
      if (again) this.hint(did);
    });
  }

  /** Reads members afresh, and passes over whoever is silent for `waitMs`. Their reads go on. */
  async refresh(only?: string[], waitMs: number = CATCH_UP_MS): Promise<void> {
    if (only?.length === 0) return;
    const done = new AbortController();
    const timer = setTimeout(() => done.abort(), waitMs);
    await Promise.race([this.sync(only), once(done.signal, "abort")]);
    clearTimeout(timer);
  }

  /** Like `refresh`, but asks again of those who fail or are silent, for as long as `goOn` says. */
  async insist(dids: string[], since: number, goOn: () => boolean): Promise<void> {
    const unread = (): string[] => dids.filter((did) => !this.hasRead(did, since));
    while (unread().length > 0 && goOn()) {
      await new Promise((resolve) => setTimeout(resolve, INSIST_EVERY_MS));
      await this.refresh(unread(), INSIST_EVERY_MS);
    }
  }

  /** A read that is dated ahead, by a clock that has since been set back, proves nothing. */
  private lastRead(did: string): number {
    const at = this.readAt.get(did) ?? 0;
    return at > Date.now() ? 0 : at;
  }

  private poll(): void {
    this.pollCredit += MEMBERS_PER_POLL;
    if (this.pollCredit < this.members().length) return;
    this.pollCredit = 0;
    void this.sync();
  }

  /** Never rejects, since timers call it. A fault of the replica is reported as the space's own. */
  private async sync(only?: string[]): Promise<void> {
    const { signal, wake } = this.context;
    if (signal.aborted) return;
    const began = Date.now();
    const { failures } = await Promise.try(async () => {
      const unread = this.bus.unread().length;
      const report = await this.bus.sync({ only, signal });
      const failed = new Set(report.failures.map(({ did }) => did));
      for (const did of (only ?? this.members()).filter((did) => !failed.has(did))) {
        this.readAt.set(did, Math.max(began, this.lastRead(did)));
        if (this.awaited.delete(did)) wake();
      }
      // A member with no records is now read, although the replica did not change.
      if (unread > 0) wake();
      return report;
    }).catch((error) => ({
      failures: [{ did: this.bus.replica.space, reason: messageOf(error) }],
    }));
    if (signal.aborted) return;
    this.report(new Map(failures.map(({ did, reason }) => [did, reason])), only);
    if (!only) this.syncedAt = new Date().toISOString();
  }

  private report(failed: Map<string, string>, only: string[] | undefined): void {
    const { log } = this.context;
    const { space } = this.bus.replica;
    for (const did of only ?? [...this.failures.keys()]) {
      if (!failed.has(did) && this.failures.delete(did)) {
        log.info(`${did} can be read again`, { space, did });
      }
    }
    for (const [did, reason] of failed) {
      if (!this.failures.has(did)) log.warn(`Could not read ${did}: ${reason}`, { space, did });
      this.failures.set(did, reason);
    }
  }
}
