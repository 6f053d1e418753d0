import type { Buffer } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import process from "node:process";
import type { Duplex } from "node:stream";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";
import type { Resolve } from "../../core/network/names.ts";
import { exemptions, proxyVariable } from "../../core/network/proxy.ts";
import type { RefusedHost } from "../../core/network/refusal.ts";
import { splice } from "../../core/network/splice.ts";
import { privateAuthorities } from "../../core/network/trust.ts";
import { plural } from "../../core/text/plural.ts";
import { dial, forwardPlain } from "./forward.ts";
import {
  DEFAULT_HOSTS,
  type Destination,
  destinationOf,
  lists,
  parseDestination,
  parseEntry,
} from "./hosts.ts";
import { type Environment, HostRefusal, type Route, Router } from "./route.ts";
import type { EgressSettings } from "./settings.ts";
import { proxyVariables } from "./variables.ts";

const MAX_REFUSED_HOSTS = 20;

/** What a sandbox is being used for, which decides what it may reach besides the common hosts. */
export interface Purpose {
  /** The project's at:// URI. */
  project?: string;
  /** Told once of each host. */
  onRefused?(refused: RefusedHost): void;
}

/** What all of a runner's sandboxes share on their way out. */
export class Egress {
  readonly router: Router;
  /** In PEM, for sandboxes to trust as the operator does. */
  readonly authorities: string[];
  /** For every process in a sandbox. */
  readonly variables: Record<string, string>;

  /** `settings` is read at each connection, so that a change applies at once. */
  constructor(
    readonly settings: EgressSettings & { network?: string },
    env: Environment = process.env,
    resolve?: Resolve,
  ) {
    this.router = new Router(env, resolve);
    this.authorities = privateAuthorities(env);
    // A sandbox with a network of its own needs the daemon only to pass the company's proxy.
    const company = proxyVariable(env, "HTTPS_PROXY") ?? proxyVariable(env, "HTTP_PROXY");
    this.variables = !settings.network
      ? proxyVariables()
      : company && settings.network !== "none"
      ? proxyVariables(exemptions(env))
      : {};
  }

  get description(): string {
    const { network, egress, allowedHosts, blockedRanges } = this.settings;
    const reach = egress === "open"
      ? "any public address"
      : `the usual registries and ${plural(allowedHosts.length, "other host")}`;
    const blocking = `blocking ${blockedRanges.join(", ") || "nothing"}`;
    return `${network ?? `through the daemon, to ${reach}`}, ${blocking}`;
  }
}

/** One sandbox's HTTP proxy. */
export class SandboxProxy {
  readonly #granted: string[] = [];
  readonly #refused = new Map<string, RefusedHost>();
  purpose: Purpose = {};

  constructor(readonly egress: Egress) {}

  /** The first refusal of each host. */
  get refused(): RefusedHost[] {
    return [...this.#refused.values()];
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
      const route = await this.#route(destination, destination.port === 80 ? "http:" : "https:");
      const server = await dial(route, destination);
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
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
    this.#forward(request, response).catch((error) => {
      if (response.headersSent) return void response.destroy();
      const { status, text } = explain(error);
      response.writeHead(status, text, { "content-type": "text/plain" }).end(`${text}\n`);
    });
    return true;
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url!);
    if (url?.protocol !== "http:") throw new BadRequest("use CONNECT for anything but http URLs");
    const destination = named(destinationOf(url));
    const route = await this.#route(destination, url.protocol);
    await forwardPlain(request, response, { url, destination, route });
  }

  async #route(destination: Destination, protocol: string): Promise<Route> {
    const { settings: { egress, allowedHosts, blockedRanges, network }, router } = this.egress;
    const allowed = allowedHosts.filter(({ project }) =>
      project === undefined || project === this.purpose.project
    );
    const entries = [...DEFAULT_HOSTS, ...this.#granted, ...allowed.map(({ host }) => host)];
    // With a network of its own, a sandbox can reach all but the blocked ranges anyway.
    const listed = network !== undefined || entries.some((entry) => lists(entry, destination));
    try {
      if (network === "none") {
        throw new HostRefusal(destination, 'run.network "none" rules out', false);
      }
      const rules = { listed, open: egress === "open", blockedRanges };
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

class BadRequest extends RadialError {}

function named(destination: Destination | undefined): Destination {
  if (destination) return destination;
  throw new BadRequest("that is not a host and a port");
}

function explain(error: unknown): { status: number; text: string } {
  const cause = (codeOf(error) ?? messageOf(error)).replace(/[^ -~]+/g, " ");
  if (error instanceof HostRefusal) return { status: 403, text: cause };
  return { status: error instanceof BadRequest ? 400 : 502, text: `Radial's proxy: ${cause}` };
}
