import type { Buffer } from "node:buffer";
import { type Agent, createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";
import { lastingFault } from "../../core/network/failure.ts";
import type { RefusedHost } from "../../core/network/refusal.ts";
import { splice } from "../../core/network/splice.ts";
import type { Egress } from "./egress.ts";
import { dial, forward, secureAgent } from "./forward.ts";
import {
  authorityOf,
  DEFAULT_HOSTS,
  type Destination,
  destinationOf,
  lists,
  parseDestination,
  parseEntry,
} from "./hosts.ts";
import { type Registry, registryFor, registryVariables } from "./registries.ts";
import { HostRefusal, type Route } from "./route.ts";

const MAX_REFUSED_HOSTS = 20;
/** One connection can carry many requests at once, and a closed one leaves its dialling behind. */
const MAX_PENDING = 512;
const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";

/** What a sandbox is being used for, which decides what it may reach besides the common hosts. */
export interface Purpose {
  /** The project's at:// URI. */
  project?: string;
  /** Told once of each host. */
  onRefused?(refused: RefusedHost): void;
}

/**
 * One sandbox's HTTP proxy. A tunnel is joined to its host and not read. The exception is a tunnel
 * to one of the project's private registries: the daemon answers that itself, with a certificate
 * that the sandbox trusts, and so can add the token to each read. URLs stay as they are, in
 * lockfiles too.
 */
export class SandboxProxy {
  readonly #granted: string[] = [];
  readonly #refused = new Map<string, RefusedHost>();
  /** By origin. */
  readonly #agents = new Map<string, Agent>();
  #pending = 0;
  purpose: Purpose = {};

  constructor(readonly egress: Egress) {}

  /** The first refusal of each host. */
  get refused(): RefusedHost[] {
    return [...this.#refused.values()];
  }

  /** For every process in the sandbox. */
  get variables(): Record<string, string> {
    return { ...this.egress.variables, ...registryVariables(this.#registries) };
  }

  /** Lists the hosts of these URLs, for this sandbox alone. */
  grant(urls: string[]): void {
    this.#granted.push(...urls.flatMap((url) => parseEntry(url) ?? []));
  }

  /** Answers a CONNECT request. Never rejects. */
  async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", () => {});
    try {
      const destination = named(parseDestination(request.url!));
      const registry = this.#registryAt(destination);
      if (registry) return await this.#answerFor(registry, client, head);
      const protocol = destination.port === 80 ? "http:" : "https:";
      const server = await this.#counted(async () =>
        await dial(await this.#route(destination, protocol), destination)
      );
      client.write(ESTABLISHED);
      if (head.length > 0) server.write(head);
      splice(client, server);
    } catch (error) {
      // Most clients show no more of this reply than its first line.
      const { status, text } = explain(error);
      const headers = `content-type: text/plain\r\ncontent-length: ${text.length + 1}`;
      client.resume()
        .end(`HTTP/1.1 ${status} ${text}\r\n${headers}\r\nconnection: close\r\n\r\n${text}\n`);
    }
  }

  /** Answers a request for a whole URL, and returns false for any other. */
  route(request: IncomingMessage, response: ServerResponse): boolean {
    if (request.url!.startsWith("/")) return false;
    const url = URL.parse(request.url!);
    this.#answer(request, response, url?.protocol === "http:" ? url : null);
    return true;
  }

  close(): void {
    this.#agents.forEach((agent) => agent.destroy());
  }

  get #registries(): Registry[] {
    return this.egress.registries.filter(({ project }) => project === this.purpose.project);
  }

  #registryAt(destination: Destination): Registry | undefined {
    return this.#registries.find((it) => authorityOf(it.destination) === authorityOf(destination));
  }

  async #answerFor({ origin }: Registry, client: Duplex, head: Buffer): Promise<void> {
    const secure = origin.startsWith("https:") ? await this.egress.terminator() : undefined;
    client.write(ESTABLISHED);
    if (head.length > 0) client.unshift(head);
    const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
      const url = request.url!.startsWith("/") ? URL.parse(origin + request.url) : null;
      this.#answer(request, response, url);
    });
    server.emit("connection", secure?.(client) ?? client);
  }

  #answer(request: IncomingMessage, response: ServerResponse, url: URL | null): void {
    this.#counted(() => this.#forward(request, response, url)).catch((error) => {
      if (response.headersSent) return void response.destroy();
      const { status, text } = explain(error);
      response.writeHead(status, text, { "content-type": "text/plain" }).end(`${text}\n`);
    });
  }

  async #counted<T>(work: () => Promise<T>): Promise<T> {
    if (this.#pending >= MAX_PENDING) {
      throw new Rejection(503, `a sandbox may have ${MAX_PENDING} requests under way`);
    }
    this.#pending++;
    return await work().finally(() => this.#pending--);
  }

  async #forward(
    request: IncomingMessage,
    response: ServerResponse,
    url: URL | null,
  ): Promise<void> {
    if (!url) throw new Rejection(400, "use CONNECT for anything but an http URL");
    const destination = named(destinationOf(url));
    const credential = registryFor(this.#registries, request.method!, url);
    const registry = this.#registryAt(destination) !== undefined;
    if (registry && !credential && !this.#lists(destination)) {
      throw new Rejection(403, "only reads under a private registry's URL are passed on");
    }
    const find = (): Promise<Route> => this.#route(destination, url.protocol, registry);
    const route = await (credential ? find() : this.#route(destination, url.protocol));
    const agent = url.protocol === "https:"
      ? this.#agents.get(url.origin) ?? secureAgent(destination, find, this.egress.trust)
      : undefined;
    if (agent) this.#agents.set(url.origin, agent);
    await forward(request, response, { url, destination, route, agent, credential });
  }

  #lists(destination: Destination): boolean {
    const allowed = this.egress.settings.allowedHosts
      .filter(({ project }) => project === undefined || project === this.purpose.project);
    return [...DEFAULT_HOSTS, ...this.#granted, ...allowed.map(({ host }) => host)]
      .some((entry) => lists(entry, destination));
  }

  async #route(destination: Destination, protocol: string, registry = false): Promise<Route> {
    const { settings: { egress, blockedRanges }, router } = this.egress;
    const listed = registry || this.#lists(destination);
    try {
      if (this.egress.closed) {
        throw new HostRefusal(destination, "run.network rules out", false);
      }
      const rules = { listed, open: egress === "open", loopback: registry, blockedRanges };
      return await router.route(destination, protocol, rules);
    } catch (error) {
      if (error instanceof HostRefusal) this.#note(error.refused);
      throw error;
    }
  }

  #note(refusal: RefusedHost): void {
    if (this.#refused.has(refusal.host) || this.#refused.size >= MAX_REFUSED_HOSTS) return;
    this.#refused.set(refusal.host, refusal);
    this.purpose.onRefused?.(refusal);
  }
}

class Rejection extends RadialError {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

function named(destination: Destination | undefined): Destination {
  if (destination) return destination;
  throw new Rejection(400, "that is not a host and a port");
}

function explain(error: unknown): { status: number; text: string } {
  const cause = (lastingFault(error) ?? codeOf(error) ?? messageOf(error)).replace(/[^ -~]+/g, " ");
  if (error instanceof HostRefusal) return { status: 403, text: cause };
  const status = error instanceof Rejection ? error.status : 502;
  return { status, text: `Radial's proxy: ${cause}` };
}
