import { abortable } from "../../abortable.ts";
import type { Actor } from "../../bus.ts";
import type { LogQuery, RequestLog } from "../../control/types.ts";
import { messageOf } from "../../errors.ts";
import type { Home } from "../../home.ts";
import type { Presence } from "../directory/presence.ts";
import { openSpace } from "../open.ts";
import { privateSpaces } from "../pins.ts";
import type { Relays } from "../relays.ts";
import { HELLO_TIMEOUT_MS, NOT_AUTHORISED } from "../sync/hello.ts";
import { onWakeEndpoint } from "../wake.ts";
import { Channel } from "../wire/channel.ts";
import { MAX_HELLO_BYTES, topicOf } from "../wire/messages.ts";
import type { Connection, Transport } from "../wire/transport.ts";
import { Carrier } from "./carrier.ts";
import {
  bindEndpoint,
  chooseRelays,
  endpointIdOf,
  ensureEndpointSeed,
  rememberRelays,
} from "./identity.ts";

const DEFAULT_POLL_MS = 10_000;
const DEFAULT_ADDRESS_REFRESH_MS = 60_000;
const RELAY_WAIT_MS = 5000;
/** How long closing waits for peers to take the last writes. */
const FLUSH_WAIT_MS = 3000;
const MAX_UNAUTHORISED_CONNECTIONS = 64;

export interface EndpointOptions {
  /** Whether it stays up to be dialled, and so publishes its routes. */
  serving: boolean;
  /** Whether it holds the endpoint only until a daemon wants it. */
  standsIn?: boolean;
  relays?: Relays;
  /** Identities that take part in a space even before they have a grant or a key. */
  actorsIn?(space: string): Actor[];
  sharedLog?(space: string, query: LogQuery): Promise<RequestLog | undefined>;
  pollMs?: number;
  addressRefreshMs?: number;
  log?: { info(message: string): void; warn(message: string): void };
}

/** A data directory's one iroh endpoint, for all its private spaces. It binds on first need. */
export class Endpoint implements AsyncDisposable {
  readonly id: string;
  private readonly relays: Relays;
  private readonly carriers = new Map<string, Carrier>();
  private readonly stop = new AbortController();
  private readonly tasks = new Set<Promise<unknown>>();
  private readonly greeting = new Set<Connection>();
  private readonly warned = new Set<string>();
  private binding?: Promise<Transport>;
  private online?: Promise<void>;

  private constructor(
    private readonly home: Home,
    private readonly seed: string,
    private readonly options: EndpointOptions,
  ) {
    this.id = endpointIdOf(seed);
    this.relays = chooseRelays(home.directory, options.relays);
  }

  /** The caller holds the endpoint lock until this is disposed of. */
  static async open(home: Home, options: EndpointOptions): Promise<Endpoint> {
    const endpoint = new Endpoint(home, await ensureEndpointSeed(home.directory), options);
    await rememberRelays(home.directory, endpoint.relays);
    return endpoint;
  }

  carry(uri: string): Carrier {
    const topic = topicOf(uri);
    const carrier = this.carriers.get(topic) ?? new Carrier({
      space: openSpace(this.home, uri),
      endpoint: this.id,
      signal: this.stop.signal,
      actors: this.options.actorsIn?.(uri) ?? [],
      pollMs: this.options.pollMs ?? DEFAULT_POLL_MS,
      transport: () => this.transport(),
      standsIn: this.options.standsIn ?? false,
      presence: (advertise) => this.presence(advertise),
      background: (work) => this.background(work),
      sharedLog: this.options.sharedLog?.bind(undefined, uri),
    });
    this.carriers.set(topic, carrier);
    return carrier;
  }

  /** Carries every private space in the data directory, those that appear later too. */
  serveAll(): void {
    const { signal } = this.stop;
    if (signal.aborted) return;
    const tick = (): void => {
      for (const uri of signal.aborted ? [] : privateSpaces(this.home.directory)) {
        try {
          if (!this.carriers.has(topicOf(uri))) this.background(this.carry(uri).round(false));
          this.carry(uri).tick();
        } catch (error) {
          this.warnOnce(`Cannot carry ${uri}: ${messageOf(error)}`);
        }
      }
    };
    onWakeEndpoint(this.home.directory, signal, tick);
    const refresh = setInterval(
      () => this.carriers.forEach((carrier) => this.background(carrier.introduce())),
      this.options.addressRefreshMs ?? DEFAULT_ADDRESS_REFRESH_MS,
    );
    signal.addEventListener("abort", () => clearInterval(refresh));
    tick();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const all = [...this.carriers.values()].map(({ peers }) => peers);
    const flushed = Promise.all(all.map((peers) => peers.flush()));
    this.background(flushed);
    await abortable(flushed, AbortSignal.timeout(FLUSH_WAIT_MS)).catch(() => {});
    this.stop.abort();
    for (const peers of all) {
      peers.space.carriage = undefined;
      peers.close();
    }
    for (const connection of this.greeting) connection.close("closing");
    await this.binding?.then((transport) => transport.close()).catch(() => {});
    while (this.tasks.size > 0) await Promise.all(this.tasks);
    for (const { space } of all) space[Symbol.dispose]();
  }

  /** What fails here is a peer or a PDS being away, which the next round retries and reports. */
  private background(work: Promise<unknown>): void {
    const task = work.catch(() => {}).finally(() => this.tasks.delete(task));
    this.tasks.add(task);
  }

  private transport(): Promise<Transport> {
    this.stop.signal.throwIfAborted();
    return this.binding ??= this.bind().catch((error) => {
      this.binding = undefined;
      this.warnOnce(`Cannot reach peers: ${messageOf(error)}`);
      throw error;
    });
  }

  private async bind(): Promise<Transport> {
    const { seed, relays, options: { log, standsIn } } = this;
    const onPhase = (phase: string): void => log?.info(`private transport: ${phase}`);
    const transport = await bindEndpoint(this.home.directory, { seed, relays, onPhase, standsIn });
    transport.listen((connection) => this.background(this.greet(connection)));
    onPhase(`endpoint ${this.id} is on UDP port ${transport.port}, relays ${relays}`);
    return transport;
  }

  private async presence(advertise: boolean): Promise<Presence> {
    const serving = this.options.serving || advertise;
    const transport = serving ? await this.transport() : undefined;
    await (this.online ??= transport?.online(
      AbortSignal.any([this.stop.signal, AbortSignal.timeout(RELAY_WAIT_MS)]),
    ));
    const address = transport?.address() ?? { endpoint: this.id, relays: [], addresses: [] };
    return { address, serving, usesRelays: this.relays !== "disabled" };
  }

  /** Adopts a connection whose hello names a space here, from a device that the space serves. */
  private async greet(connection: Connection): Promise<void> {
    const reject = (): void => connection.close(NOT_AUTHORISED);
    if (this.stop.signal.aborted || this.greeting.size >= MAX_UNAUTHORISED_CONNECTIONS) {
      return connection.close("busy");
    }
    this.greeting.add(connection);
    const deadline = setTimeout(() => connection.close("timed out"), HELLO_TIMEOUT_MS);
    try {
      using channel = new Channel(connection, await connection.accept(), { bytes: 0 });
      const hello = await channel.receive(["hello"], { limit: MAX_HELLO_BYTES });
      const carrier = this.carriers.get(hello.topic);
      if (!carrier) return reject();
      await carrier.ready;
      const objection = await carrier.peers.objection(connection.remote, hello);
      if (objection) return connection.close(objection);
      await channel.send({ t: "done" });
      carrier.peers.adopt(connection);
    } catch {
      reject();
    } finally {
      clearTimeout(deadline);
      this.greeting.delete(connection);
    }
  }

  private warnOnce(message: string): void {
    if (!this.warned.has(message)) this.options.log?.warn(message);
    this.warned.add(message);
  }
}
