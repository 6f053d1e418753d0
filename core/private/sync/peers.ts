import pLimit from "p-limit";
import type { LogQuery, RequestLog } from "../../control/types.ts";
import { messageOf, UnavailableError } from "../../errors.ts";
import { isDidKey } from "../../identity/did-key.ts";
import { readRepos } from "../directory/repos.ts";
import type { PrivateSpace } from "../space.ts";
import type { Dismissal, Round } from "../state.ts";
import type { Meter } from "../wire/channel.ts";
import type { MessageOf } from "../wire/messages.ts";
import { type Address, type Connection, isDialable, type Transport } from "../wire/transport.ts";
import { coalesce } from "./coalesce.ts";
import { closingWords, type DenialReason, sayHello, takeIntroduction } from "./hello.ts";
import { Link, type LinkHost, type Standing } from "./link.ts";
import { explain, Peer, RefusedError } from "./peer.ts";
import { type Route, routesOf } from "./routes.ts";
import { honourInvitation } from "./welcome.ts";

const DIRECT_DIAL_TIMEOUT_MS = 5000;
const RELAYED_DIAL_TIMEOUT_MS = 15_000;
/** However many hellos name members, repos are read for them no more often than this. */
const HELLO_READ_INTERVAL_MS = 1000;

export interface PeersOptions {
  space: PrivateSpace;
  endpoint: string;
  signal: AbortSignal;
  transport(): Promise<Pick<Transport, "connect">>;
  /** The DIDs that this machine introduces itself with. */
  identities(): string[];
  /** Runs work that nobody waits for, but that must end before the space is closed. */
  background(work: Promise<unknown>): void;
  sharedLog?: LinkHost["sharedLog"];
}

export interface ExchangeOptions {
  only?: string[];
  /** Dials even a peer that has just failed. */
  force?: boolean;
  onReached?(endpoint: string): void;
}

/** One space's links to the other machines that hold it. */
export class Peers implements LinkHost {
  readonly space: PrivateSpace;
  readonly signal: AbortSignal;
  readonly meter: Meter = { bytes: 0 };
  private readonly peers = new Map<string, Peer>();
  private readonly firstPull = pLimit(1);
  /** Accounts that an unknown endpoint has claimed to be, whose repos may name it by now. */
  private readonly claimed = new Set<string>();
  private readonly readClaimed = coalesce(async () => {
    const dids = [...this.claimed];
    this.claimed.clear();
    await readRepos(this.space, dids, this.signal);
  }, HELLO_READ_INTERVAL_MS);
  private announced?: bigint;

  constructor(private readonly options: PeersOptions) {
    this.space = options.space;
    this.signal = options.signal;
  }

  routes(): Map<string, Route> {
    return routesOf(this.space, this.options.endpoint);
  }

  standing(endpoint: string): Standing {
    const route = this.routes().get(endpoint);
    return !route ? "stranger" : route.dids.length > 0 ? "member" : "source";
  }

  /** What to say on closing to an endpoint that is not served. A former member's is told why. */
  parting(endpoint: string): string {
    const { directory, replica } = this.space;
    const there = directory.devices().filter(({ address }) => address?.endpoint === endpoint);
    let dismissal: Dismissal | undefined;
    if (there.some((device) => this.space.isRevoked(device))) dismissal = "revoked";
    else if (there.some(({ did }) => !replica.index.member(did))) dismissal = "removed";
    return closingWords(dismissal);
  }

  async pulling(work: () => Promise<void>): Promise<void> {
    const { state, replica, uri, onCaughtUp } = this.space;
    // A new replica would otherwise fetch everything from each peer at once.
    await (state.get("caughtUp") ? work() : this.firstPull(work));
    if (!replica.record(uri)) return;
    state.remove("dismissed");
    state.remove("invited");
    const hints = state.get("hints");
    if (hints?.fresh) state.set("hints", { ...hints, fresh: false });
    if (!state.get("caughtUp")) {
      state.set("caughtUp", true);
      for (const listener of onCaughtUp) listener();
    }
    this.announce();
  }

  blobArrived(): void {
    this.announced = undefined;
    this.announce();
  }

  async sharedLog(query: LogQuery): Promise<RequestLog | undefined> {
    return await this.options.sharedLog?.(query);
  }

  /** Asks each machine that has the agent's key. Nothing if all answer, and none shares the log. */
  async readLog(agent: string, query: LogQuery): Promise<RequestLog | undefined> {
    let failure: unknown;
    for (const { address, dids } of this.routes().values()) {
      if (!dids.includes(agent)) continue;
      try {
        const page = await (await this.peer(address.endpoint).connect(address, false)).readLog(
          query,
        );
        if (page) return page;
      } catch (error) {
        failure = error;
      }
    }
    if (failure) {
      throw new UnavailableError(`cannot reach the machine that runs it: ${messageOf(failure)}`);
    }
  }

  /** Cuts off whoever may no longer be served, and offers the rest anything new. */
  announce(): void {
    if (this.signal.aborted || this.peers.size === 0) return;
    const routes = this.routes();
    const { xor } = this.space.store.fingerprint("");
    for (const [endpoint, peer] of this.peers) {
      if (!routes.has(endpoint)) peer.close(this.parting(endpoint));
      else if (xor !== this.announced && peer.link) this.options.background(peer.link.offer());
    }
    this.announced = xor;
  }

  /** Dials the peers that have no link and whose turn has come. */
  reconnect(): void {
    for (const [endpoint, route] of this.routes()) {
      if (this.peer(endpoint).isDue(route.address)) {
        this.options.background(this.exchangeWith(route));
      }
    }
  }

  /** Comes into step with every peer that can be reached, those learned of on the way too. */
  async exchange(
    { only, force = false, onReached }: ExchangeOptions = {},
  ): Promise<Omit<Round, "at">> {
    const outcomes = new Map<string, { route: Route; reason?: string }>();
    let refusal: DenialReason | undefined;
    while (!this.signal.aborted) {
      const next = [...this.routes()].filter(([endpoint, { address, dids }]) =>
        !outcomes.has(endpoint) && (isDialable(address) || this.peer(endpoint).link) &&
        (!only || dids.some((did) => only.includes(did)))
      );
      if (next.length === 0) break;
      await Promise.all(next.map(async ([endpoint, route]) => {
        const reason = await this.exchangeWith(route, force).then(
          () => void onReached?.(endpoint),
          (error) => {
            if (error instanceof RefusedError) refusal = error.refusal;
            return messageOf(error);
          },
        );
        outcomes.set(endpoint, { route, reason });
      }));
    }
    const reached = [...outcomes.values()].filter(({ reason }) => reason === undefined);
    const heard = new Set(reached.flatMap(({ route }) => route.dids));
    const failures = new Map([...outcomes.values()].flatMap(({ route: { dids }, reason }) => {
      const owners = dids.length > 0 || reached.length > 0 ? dids : [this.space.founder];
      return reason ? owners.filter((did) => !heard.has(did)).map((did) => [did, reason]) : [];
    }));
    return {
      reached: reached.map(({ route }) => route.address.endpoint).sort(),
      failures: [...failures].map(([did, reason]) => ({ did, reason })),
      ...refusal && reached.length === 0 ? { refusal } : {},
    };
  }

  /** What to close with, unless a hello's sender is, or has just become, a member's device. */
  async objection(endpoint: string, hello: MessageOf<"hello">): Promise<string | undefined> {
    const refusal = await honourInvitation(this.space, endpoint, hello, this.signal);
    takeIntroduction(this.space, hello);
    if (this.standing(endpoint) === "member") return undefined;
    if (refusal) return closingWords(refusal);
    const members = this.space.members();
    for (const did of hello.dids) if (members.has(did) && !isDidKey(did)) this.claimed.add(did);
    if (hello.dids.some((did) => this.claimed.has(did))) await this.readClaimed();
    if (this.signal.aborted) return "closing";
    return this.standing(endpoint) === "member" ? undefined : this.parting(endpoint);
  }

  adopt(connection: Connection): Link {
    const link = new Link(connection, this);
    this.peer(connection.remote).adopt(link);
    this.options.background(link.serve());
    if (this.signal.aborted) this.close();
    return link;
  }

  /** Resolves when every linked peer has what this replica holds. */
  async flush(): Promise<void> {
    await Promise.allSettled([...this.peers.values()].map(({ link }) => link?.offer()));
  }

  close(): void {
    for (const peer of this.peers.values()) peer.close("closing");
  }

  private peer(endpoint: string): Peer {
    if (!this.peers.has(endpoint)) {
      this.peers.set(
        endpoint,
        new Peer((address) => this.dial(address)),
      );
    }
    return this.peers.get(endpoint)!;
  }

  private async exchangeWith({ address }: Route, force = false): Promise<void> {
    const link = await this.peer(address.endpoint).connect(address, force);
    try {
      await link.pull();
      await Promise.all([link.offer(), link.pullBlobs()]);
      if (force) await link.pullCode();
    } catch (error) {
      const closeReason = link.connection.closeReason();
      link.refuse(error);
      throw this.heeded(explain(error, closeReason));
    }
  }

  /** One peer's word stands only while no other serves this machine. */
  private heeded(error: Error): Error {
    if (!(error instanceof RefusedError) || this.signal.aborted) return error;
    const { refusal } = error;
    const { state } = this.space;
    if (refusal === "used" || refusal === "expired") state.remove("invited");
    else if (![...this.peers.values()].some(({ link }) => link)) {
      if (state.get("dismissed") !== refusal) state.set("dismissed", refusal);
    }
    return error;
  }

  private async dial(address: Address): Promise<Link> {
    const transport = await this.options.transport();
    const timeoutMs = address.relays.length > 0 ? RELAYED_DIAL_TIMEOUT_MS : DIRECT_DIAL_TIMEOUT_MS;
    const signal = AbortSignal.any([this.signal, AbortSignal.timeout(timeoutMs)]);
    let connection: Connection | undefined;
    try {
      connection = await transport.connect(address, signal);
      await sayHello(this.space, connection, this.options.identities(), this.meter);
      return this.adopt(connection);
    } catch (error) {
      const explained = this.heeded(explain(error, connection?.closeReason()));
      connection?.close("no hello");
      throw explained;
    }
  }
}
