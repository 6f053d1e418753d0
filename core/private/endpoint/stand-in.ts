// While no daemon runs, whichever command needs the endpoint takes it, and keeps it until it ends.
// Other commands then ask that one. It gives the endpoint up as soon as a daemon starts.
import type { Home } from "../../home.ts";
import { tryLock } from "../../lock.ts";
import type { Relays } from "../relays.ts";
import { onWakeEndpoint } from "../wake.ts";
import type { Endpoint } from "./endpoint.ts";
import { endpointLockPath, isServed } from "./identity.ts";

/** A command that lasts longer carries the other spaces too, and answers other commands. */
const BRIEF_MS = 300;

const standIns = new WeakMap<Home, StandIn>();

export class StandIn implements AsyncDisposable {
  /** Whether its process stays up, so that peers are told where to dial it. */
  serving: boolean = false;
  private users = 0;
  private held?: { endpoint: Promise<Endpoint>; stop: AbortController; lock: Disposable };
  private released: Promise<unknown> = Promise.resolve();

  private constructor(private readonly home: Home) {}

  /** The process's one. Each call needs its own disposal. */
  static use(home: Home): StandIn {
    const standIn = standIns.get(home) ?? new StandIn(home);
    standIns.set(home, standIn);
    standIn.users++;
    return standIn;
  }

  /** Undefined if another process has it, or is about to. */
  async endpoint(relays?: Relays): Promise<Endpoint | undefined> {
    await this.released;
    const { directory } = this.home;
    if (this.held || this.users === 0 || isServed(directory)) return await this.held?.endpoint;
    const lock = tryLock(endpointLockPath(directory));
    if (!lock) return undefined;
    const stop = new AbortController();
    const endpoint = this.open(relays, stop.signal);
    this.held = { endpoint, stop, lock };
    endpoint.catch(() => this.release());
    onWakeEndpoint(directory, stop.signal, () => {
      if (!stop.signal.aborted && isServed(directory)) this.release();
    });
    return await endpoint;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (--this.users === 0) this.release();
    await this.released;
  }

  private async open(relays: Relays | undefined, stop: AbortSignal): Promise<Endpoint> {
    const { Endpoint } = await import("./endpoint.ts");
    const { serving } = this;
    const endpoint = await Endpoint.open(this.home, { serving, relays, standsIn: true });
    const timer = setTimeout(() => stop.aborted || endpoint.serveAll(), BRIEF_MS);
    stop.addEventListener("abort", () => clearTimeout(timer));
    return endpoint;
  }

  private release(): void {
    if (!this.held) return;
    const { endpoint, stop, lock } = this.held;
    this.held = undefined;
    stop.abort();
    this.released = endpoint.then((open) => open[Symbol.asyncDispose](), () => {})
      .finally(() => lock[Symbol.dispose]());
  }
}
