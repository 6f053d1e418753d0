// A tab's way to its space's replica.
//
// Only one worker may have the stored file. The tab that holds the space's lock runs it, and passes
// the other tabs' messages to it. When that tab closes, the next gets the lock and starts a worker on
// the same file. A tab whose leader stops answering, as a phone's background tab does, or is another
// version of the site, carries on with a worker of its own, in memory.
import { RadialError } from "../../core/errors.ts";
import { CutError, type Port, type TabCalls, Wire, type WorkerCalls } from "../wire.ts";

/** The worker's file, whose name has a hash of its content. */
declare const SITE_WORKER: string;
declare const trustedTypes: {
  createPolicy(name: string, rules: object): { createScriptURL(input: string): string };
} | undefined;

const CALL_EVERY_MS = 1000;
const MAX_UNANSWERED_CALLS = 5;

/** A follower calls with its channel's name, and the leader answers with that and its own. */
interface Greeting {
  follower?: string;
  leader?: string;
}

const workerUrl = new URL(SITE_WORKER, import.meta.url).href;
const trustedUrl = typeof trustedTypes === "undefined"
  ? workerUrl
  : trustedTypes.createPolicy("worker", { createScriptURL: () => workerUrl }).createScriptURL("");

export class SharedReplica {
  readonly #id = crypto.randomUUID();
  readonly #calls: TabCalls;
  #first = Promise.withResolvers<void>();
  #wire?: Wire<WorkerCalls>;
  #worker?: Worker;
  #failure?: Error;
  /** Ends the tab's present part, as leader or follower. */
  #part = new AbortController();
  #sent = 0;

  constructor(private readonly space: string, calls: TabCalls) {
    this.#calls = { ...calls, send: (...request) => (this.#sent++, calls.send(...request)) };
    const left = new AbortController();
    addEventListener("pagehide", () => (this.#takePart(), left.abort()));
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    this.#share(left.signal).catch(() => left.signal.aborted || this.#run(false));
  }

  async call<Name extends keyof WorkerCalls>(
    name: Name,
    ...args: Parameters<WorkerCalls[Name]>
  ): Promise<Awaited<ReturnType<WorkerCalls[Name]>>> {
    await this.#first.promise;
    while (true) {
      if (this.#failure) throw this.#failure;
      const sent = this.#sent;
      try {
        return await this.#wire!.call(name, ...args);
      } catch (error) {
        if (!(error instanceof CutError)) throw error;
        // While nothing has gone to the PDS, the next worker can simply be asked again.
        if (sent === this.#sent || name === "nextVersion" || name === "caughtUp") continue;
        throw new RadialError(
          "the tab that held this space closed before the answer came; send it again if it does not appear",
        );
      }
    }
  }

  /** Rejects where the browser refuses storage, and with it locks. */
  async #share(left: AbortSignal): Promise<void> {
    const name = `radial replica ${this.space}`;
    const lead = (): Promise<unknown> => {
      this.#run(true, true);
      return new Promise((resolve) => left.addEventListener("abort", resolve));
    };
    await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && lead());
    if (left.aborted) return;
    this.#follow();
    await navigator.locks.request(name, { signal: left }, lead);
  }

  #takePart(): AbortSignal {
    this.#part.abort();
    this.#worker?.terminate();
    return (this.#part = new AbortController()).signal;
  }

  #use(port: Port): void {
    this.#wire?.cut();
    this.#wire = new Wire(port, this.#calls);
    this.#first.resolve();
  }

  #run(stored: boolean, leading = false): void {
    const signal = this.#takePart();
    const worker = this.#worker = new Worker(trustedUrl, { type: "module" });
    const connect = (): MessagePort => {
      const { port1, port2 } = new MessageChannel();
      worker.postMessage({ space: this.space, stored }, [port2]);
      return port1;
    };
    worker.onmessage = () => this.#run(false, leading);
    worker.onerror = (event) => {
      // Any other error is of one task, and the worker goes on.
      if (event instanceof ErrorEvent) return;
      this.#failure = new RadialError("part of this site did not load; reload the page");
      this.#wire?.cut();
    };
    this.#use(connect());
    if (!leading) return;

    const [lobby, leader, served] = [this.#lobby(signal), crypto.randomUUID(), new Set<string>()];
    lobby.onmessage = ({ data: { follower } }: MessageEvent<Greeting>) => {
      if (!follower) return;
      if (!served.has(follower)) {
        served.add(follower);
        const [line, port] = [channel(`${leader} ${follower}`, signal), connect()];
        line.onmessage = ({ data }) => port.postMessage(data);
        port.onmessage = ({ data }) => signal.aborted || line.postMessage(data);
      }
      lobby.postMessage({ follower, leader });
    };
    lobby.postMessage({ leader });
  }

  #follow(): void {
    const signal = this.#takePart();
    const lobby = this.#lobby(signal);
    let [unanswered, following] = [0, ""];
    const greet = (): void => lobby.postMessage({ follower: this.#id });
    lobby.onmessage = ({ data: { follower, leader } }: MessageEvent<Greeting>) => {
      if (!follower) return greet();
      if (!leader || follower !== this.#id) return;
      unanswered = 0;
      if (leader !== following) this.#use(channel(`${following = leader} ${follower}`, signal));
    };
    const timer = setInterval(() => {
      if (document.hidden && following) return;
      if (++unanswered > MAX_UNANSWERED_CALLS) this.#run(false);
      else greet();
    }, CALL_EVERY_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    greet();
  }

  #lobby(signal: AbortSignal): BroadcastChannel {
    return channel(`${workerUrl} ${this.space}`, signal);
  }
}

function channel(name: string, until: AbortSignal): BroadcastChannel {
  const opened = new BroadcastChannel(name);
  until.addEventListener("abort", () => opened.close());
  return opened;
}
