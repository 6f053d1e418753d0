import { abortable } from "../../abortable.ts";
import type { Actor, SyncOptions, SyncReport } from "../../bus.ts";
import type { LogQuery, RequestLog } from "../../control/types.ts";
import { messageOf } from "../../errors.ts";
import { localActors, type Presence, publishPresence } from "../directory/presence.ts";
import { readRepos } from "../directory/repos.ts";
import { takeSnapshot } from "../snapshots.ts";
import type { Carriage, PrivateSpace } from "../space.ts";
import type { Round } from "../state.ts";
import { coalesce } from "../sync/coalesce.ts";
import { Peers, type PeersOptions } from "../sync/peers.ts";
import { answerLogAsks } from "./logs.ts";

/** How long a slow PDS may hold up a round, or a first connection. Its read goes on. */
const DIRECTORY_WAIT_MS = 3000;
const PUBLISH_TIMEOUT_MS = 15_000;
/** How long a catch-up waits for the other peers once one is in step. */
const STRAGGLER_WAIT_MS = 150;

type Failures = SyncReport["failures"];

export interface CarrierOptions extends Omit<PeersOptions, "identities"> {
  /** Identities that take part even before they have a grant or a key. */
  actors: Actor[];
  pollMs: number;
  /** Binds the endpoint if need be. */
  presence(advertise: boolean): Promise<Presence>;
  standsIn: boolean;
}

/** Keeps one space moving for as long as its process holds the endpoint. */
export class Carrier implements Carriage {
  readonly peers: Peers;
  readonly standsIn: boolean;
  /** Resolves once the directory is fresh enough to authorise anyone by. */
  readonly ready: Promise<unknown>;
  private readonly space: PrivateSpace;
  private directoryFailures: Failures = [];
  private presenceFailures: Failures = [];
  private introduced?: string;
  private lastRound = performance.now();
  private answering = false;
  private started = false;

  constructor(private readonly options: CarrierOptions) {
    this.space = options.space;
    this.standsIn = options.standsIn;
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
    const advertise = this.space.state.get("advertise") ?? false;
    const failures = await Promise.all(actors.map(async (actor) => {
      try {
        const present = await presence(advertise);
        const bounded = AbortSignal.any([signal, AbortSignal.timeout(PUBLISH_TIMEOUT_MS)]);
        bounded.throwIfAborted();
        await publishPresence(this.space, actor, present, bounded);
        return [];
      } catch (error) {
        return [{ did: actor.did, reason: messageOf(error) }];
      }
    }));
    this.presenceFailures = failures.flat();
    if (advertise) this.space.state.remove("advertise");
    this.announce();
  });

  announce(): void {
    this.peers.announce();
  }

  readLog(agent: string, query: LogQuery): Promise<RequestLog | undefined> {
    return this.peers.readLog(agent, query);
  }

  sync({ only, signal }: SyncOptions): Promise<SyncReport> {
    const work = only ? this.ready.then(() => this.peers.exchange({ only })) : this.round(false);
    this.options.background(work);
    return signal ? abortable(work, signal) : work;
  }

  /** A round for someone who waits: it goes on without them soon after one peer is in step. */
  catchUp(): Promise<Round> {
    const reached: string[] = [];
    const enough = Promise.withResolvers<void>();
    const onReached = (endpoint: string): void => {
      if (reached.push(endpoint) === 1) setTimeout(enough.resolve, STRAGGLER_WAIT_MS);
    };
    const at = new Date().toISOString();
    // Once started, the polls keep the directory fresh.
    const work = this.started
      ? this.peers.exchange({ onReached }).then((round) => {
        this.options.signal.throwIfAborted();
        return { at, ...round, failures: [...round.failures, ...this.presenceFailures] };
      })
      : this.round(false, onReached);
    this.options.background(work);
    return Promise.race([work, enough.promise.then(() => ({ at, reached, failures: [] }))]);
  }

  /** Reads the directory, publishes our addresses and exchanges with every peer. */
  async round(force: boolean, onReached?: (endpoint: string) => void): Promise<Round> {
    this.lastRound = performance.now();
    await (this.started ? this.awhile(this.readDirectory()) : this.ready);
    if (force || this.presenceFailures.length > 0 || this.hasNewActors()) await this.introduce();
    this.started = true;
    const exchanged = await this.peers.exchange({ force, onReached });
    this.options.signal.throwIfAborted();
    exchanged.failures.push(...this.directoryFailures, ...this.presenceFailures);
    const round = { at: new Date().toISOString(), ...exchanged };
    // A command takes its own when it closes the space, and nobody then waits on a round for it.
    if (!this.standsIn) takeSnapshot(this.space);
    const same =
      JSON.stringify({ ...this.space.state.get("round"), at: round.at }) === JSON.stringify(round);
    if (force || !same) this.space.state.set("round", round);
    return round;
  }

  /** Does what another process's change, or the passing of time, calls for. */
  tick(): void {
    const { state } = this.space;
    const { background, pollMs } = this.options;
    // Offered half of its own envelopes, a peer would compare them all. The pull's end announces.
    if (state.get("caughtUp")) this.announce();
    background(answerLogAsks(this.space, this));
    const asked = state.get("asked") ?? 0;
    if (asked > (state.get("answered") ?? 0)) {
      if (!this.answering) background(this.answer(asked));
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
    const { state, founder, replica } = this.space;
    const all = (state.get("askedForAll") ?? 0) > (state.get("answered") ?? 0);
    this.answering = true;
    const round = await (all ? this.round(true) : this.catchUp()).catch((error) => {
      this.options.signal.throwIfAborted();
      const failures = [{ did: founder, reason: messageOf(error) }];
      return { at: new Date().toISOString(), reached: [], failures };
    }).finally(() => this.answering = false);
    replica.db.transaction(() => {
      state.set("round", round);
      state.set("answered", asked);
    });
    this.tick();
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
