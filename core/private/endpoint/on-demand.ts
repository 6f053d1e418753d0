import type { SyncReport } from "../../bus.ts";
import type { LogQuery, RequestLog } from "../../control/types.ts";
import { messageOf } from "../../errors.ts";
import { isRecent } from "../../recent.ts";
import type { PrivateSpace } from "../space.ts";
import { DISMISSALS } from "../state.ts";
import { routesOf } from "../sync/routes.ts";
import { isDialable } from "../wire/transport.ts";
import { exchangeOnce } from "./exchange.ts";
import { isServed, ownEndpoint } from "./identity.ts";
import { askForLog } from "./logs.ts";
import { StandIn } from "./stand-in.ts";

const WAIT_MS = 4000;
/** After a wait in vain, commands wait a few times what an answer usually takes, within bounds. */
const SHORT_WAIT = { times: 4, leastMs: 500, mostMs: 1500 };
const GIVEN_UP_FOR_MS = 5 * 60_000;
const MAX_NAMED_MEMBERS = 3;

/** Moves a space's envelopes for a process that is no daemon, and so cannot wait for long. */
export class OnDemand implements AsyncDisposable {
  private readonly standIn: StandIn;
  private inVain = false;
  /** Only a process's first exchange pays for a connection. */
  private dialled = false;

  constructor(private readonly space: PrivateSpace) {
    this.standIn = StandIn.use(space.home);
  }

  /** Peers pass on each other's envelopes, so nothing is reported if any one of them was reached. */
  async catchUp(signal?: AbortSignal): Promise<SyncReport> {
    const { space, space: { state } } = this;
    const hurried = isRecent(state.get("gaveUp") ?? 0, GIVEN_UP_FOR_MS);
    const usual = state.get("usualWait") ?? Infinity;
    const { times, leastMs, mostMs } = SHORT_WAIT;
    const short = Math.max(leastMs, Math.min(times * usual, mostMs));
    const timeout = AbortSignal.timeout(hurried ? short : WAIT_MS);
    const dials = !this.dialled && !this.canBeDialled();
    this.dialled = true;
    const start = performance.now();
    const before = space.store.last();
    this.inVain = true;
    try {
      const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
      const { reached, failures } = await exchangeOnce(space, {}, either);
      this.inVain = reached.length === 0;
      if (!this.inVain) {
        state.remove("gaveUp");
        const took = Math.ceil(performance.now() - start);
        // A read should seldom have to write.
        if (dials && (took > usual * 2 || took < usual / 2)) state.set("usualWait", took);
        return { failures: [] };
      }
      if (failures.length > 0 || this.canBeDialled()) return this.report(failures);
      return this.blame(
        "their machine reaches this one only while radiald or `radial web` runs here",
      );
    } catch (error) {
      signal?.throwIfAborted();
      if (!timeout.aborted) return this.blame(messageOf(error));
      if (space.store.last() > before) {
        return this.blame("records are still arriving; `radial private sync` waits for them all");
      }
      if (!hurried) state.set("gaveUp", Date.now());
      return this.blame("no other member's machine answered in time");
    }
  }

  readLog(agent: string, query: LogQuery, signal?: AbortSignal): Promise<RequestLog> {
    return askForLog(this.space, this.standIn, agent, query, signal);
  }

  /** Offers what has been written since the last catch-up, unless that reached nobody. */
  async send(): Promise<void> {
    if (!this.inVain || this.canBeDialled()) await this.catchUp();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.standIn[Symbol.asyncDispose]();
  }

  private canBeDialled(): boolean {
    return this.standIn.serving || isServed(this.space.home.directory);
  }

  /** Names those who should have answered, or else everyone elsewhere. */
  private blame(reason: string): SyncReport {
    const { home, founder } = this.space;
    const routes = [...routesOf(this.space, ownEndpoint(home.directory)).values()];
    const dialled = routes.filter(({ address }) => isDialable(address));
    const dids = (dialled.length > 0 ? dialled : routes).map(({ dids }) => this.personAmong(dids));
    return this.report([...new Set(dids)].map((did = founder) => ({ did, reason })));
  }

  private personAmong(dids: string[]): string | undefined {
    return dids.find((did) => !this.isAgent(did)) ?? dids[0];
  }

  private report(failures: SyncReport["failures"]): SyncReport {
    const { state, founder } = this.space;
    const dismissed = state.get("dismissed");
    if (dismissed) return { failures: [{ did: founder, reason: DISMISSALS[dismissed] }] };
    const unsent = hasUnsent(this.space) ? ". What was written here has yet to be sent" : "";
    const people = failures.filter(({ did }) => !this.isAgent(did));
    return {
      failures: (people.length > 0 ? people : failures).slice(0, MAX_NAMED_MEMBERS)
        .map(({ did, reason }) => ({ did, reason: reason + unsent })),
    };
  }

  private isAgent(did: string): boolean {
    return this.space.replica.index.member(did)?.kind === "agent";
  }
}

export function hasPeers(space: PrivateSpace): boolean {
  return routesOf(space, ownEndpoint(space.home.directory)).size > 0;
}

export function hasUnsent(space: PrivateSpace): boolean {
  const { state } = space;
  return (state.get("written") ?? 0) > (state.get("sent") ?? 0) && hasPeers(space);
}
