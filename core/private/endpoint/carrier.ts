import { abortable } from "../../abortable.ts";
import type { Actor, SyncOptions, SyncReport } from "../../bus.ts";
import { messageOf } from "../../errors.ts";
import { localActors, type Presence, publishPresence } from "../directory/presence.ts";
import { readRepos } from "../directory/repos.ts";
import type { Carriage, PrivateSpace } from "../space.ts";
import type { Round } from "../state.ts";
import { coalesce } from "../sync/coalesce.ts";
import { Peers, type PeersOptions } from "../sync/peers.ts";

/** How long a slow PDS may hold up a round, or a first connection. Its read goes on. */
const DIRECTORY_WAIT_MS = 3000;
const PUBLISH_TIMEOUT_MS = 15_000;

type Failures = SyncReport["failures"];

export interface CarrierOptions extends Omit<PeersOptions, "identities"> {
  /** Identities that take part even before they have a grant or a key. */
  actors: Actor[];
  pollMs: number;
  /** Binds the endpoint if need be. */
  presence(): Promise<Presence>;
}

/** Keeps one space moving for as long as its process holds the endpoint. */
export class Carrier implements Carriage {
  readonly peers: Peers;
  /** Resolves once the directory is fresh enough to authorise anyone by. */
  readonly ready: Promise<unknown>;
  private readonly space: PrivateSpace;
  private directoryFailures: Failures = [];
  private presenceFailures: Failures = [];
  private introduced?: string;
  private lastRound = performance.now();
  private answering = 0;
  private started = false;

  constructor(private readonly options: CarrierOptions) {
    this.space = options.space;
    this.peers = new Peers({ ...options, identities: () => this.actors().map(({ did }) => did) });
    this.ready = this.awhile(this.readDirectory());
    this.space.carriage = this;
  }

  /** Until a space has been shared, nothing is bound and no relay is contacted for it. */
  get shared(): boolean {
    return this.space.state.get("shared") === true || this.peers.routes().size > 0;
  }

  /** Publishes this machine's addresses, where they have changed. */
  readonly introduce: () => Promise<void> = coalesce(async () => {
    const { signal, presence } = this.options;
    if (signal.aborted || !this.shared) return;
    const actors = this.actors();
    this.introduced = JSON.stringify(actors);
    const failures = await Promise.all(actors.map(async (actor) => {
      try {
        const present = await presence();
        const bounded = AbortSignal.any([signal, AbortSignal.timeout(PUBLISH_TIMEOUT_MS)]);
        bounded.throwIfAborted();
        await publishPresence(this.space, actor, present, bounded);
        return [];
      } catch (error) {
        return [{ did: actor.did, reason: messageOf(error) }];
      }
    }));
    this.presenceFailures = failures.flat();
    this.announce();
  });

  announce(): void {
    this.peers.announce();
  }

  sync({ only, signal }: SyncOptions): Promise<SyncReport> {
    const work = only ? this.ready.then(() => this.peers.exchange({ only })) : this.round(false);
    this.options.background(work);
    return signal ? abortable(work, signal) : work;
  }

  /** Reads the directory, publishes our addresses and exchanges with every peer. */
  async round(force: boolean): Promise<Round> {
    this.lastRound = performance.now();
    await (this.started ? this.awhile(this.readDirectory()) : this.ready);
    if (force || this.presenceFailures.length > 0 || this.hasNewActors()) await this.introduce();
    this.started = true;
    const { reached, failures } = await this.peers.exchange({ force });
    this.options.signal.throwIfAborted();
    failures.push(...this.directoryFailures, ...this.presenceFailures);
    const round = { at: new Date().toISOString(), reached, failures };
    const same =
      JSON.stringify({ ...this.space.state.get("round"), at: round.at }) === JSON.stringify(round);
    if (force || !same) this.space.state.set("round", round);
    return round;
  }

  /** Does what another process's change, or the passing of time, calls for. */
  tick(): void {
    const { state } = this.space;
    const { background, pollMs } = this.options;
    this.announce();
    const asked = state.get("asked") ?? 0;
    if (asked > Math.max(this.answering, state.get("answered") ?? 0)) {
      this.answering = asked;
      background(this.answer(asked));
    } else if (performance.now() - this.lastRound > pollMs) background(this.round(false));
    if (!this.started) return;
    if (this.hasNewActors()) background(this.introduce());
    this.peers.reconnect();
  }

  private readonly readDirectory = coalesce(async () => {
    if (this.options.signal.aborted) return;
    const authors = this.space.directory.authors();
    const failures = await readRepos(this.space, authors, this.options.signal);
    const members = this.space.members();
    this.directoryFailures = failures.filter(({ did }) => members.has(did));
    this.announce();
  });

  /** The process that asked is waiting, so it hears of a failure too. */
  private async answer(asked: number): Promise<void> {
    const { state, founder } = this.space;
    await this.round(true).catch((error) => {
      this.options.signal.throwIfAborted();
      const failures = [{ did: founder, reason: messageOf(error) }];
      state.set("round", { at: new Date().toISOString(), reached: [], failures });
    });
    state.update("answered", (answered = 0) => Math.max(answered, asked));
  }

  private actors(): Actor[] {
    return localActors(this.space, this.options.actors);
  }

  private hasNewActors(): boolean {
    return this.shared && JSON.stringify(this.actors()) !== this.introduced;
  }

  private awhile(work: Promise<unknown>): Promise<unknown> {
    this.options.background(work);
    return abortable(work, AbortSignal.timeout(DIRECTORY_WAIT_MS)).catch(() => {});
  }
}
