import process from "node:process";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import type { Resolve } from "../../core/network/names.ts";
import { exemptions, isLoopbackHost, proxyVariable } from "../../core/network/proxy.ts";
import { privateAuthorities } from "../../core/network/trust.ts";
import { plural } from "../../core/text/plural.ts";
import type { Certificates } from "./certificates.ts";
import type { Destination } from "./hosts.ts";
import { openRegistry, type Registry } from "./registries.ts";
import { type Environment, Router } from "./route.ts";
import type { EgressSettings } from "./settings.ts";
import { proxyVariables, withJavaTrust } from "./variables.ts";

/** What all of a runner's sandboxes share on their way out. */
export class Egress {
  readonly router: Router;
  readonly registries: Registry[];
  /** For every process in a sandbox. */
  readonly variables: Record<string, string>;
  /** A restricted Docker network must not gain a way out that its operator never asked for. */
  readonly closed: boolean;
  readonly #authorities: string[];
  #certificates: Promise<Certificates> | undefined;
  #trust: tls.SecureContext | undefined;

  /** The hosts in `settings` are read at each connection, so that a change applies at once. */
  constructor(
    readonly settings: EgressSettings & { network?: string },
    env: Environment = process.env,
    resolve?: Resolve,
  ) {
    const { network, registries } = settings;
    this.router = new Router(env, resolve);
    this.registries = registries.map((entry) => openRegistry(entry, env));
    this.#authorities = privateAuthorities(env);
    // A sandbox with a network of its own needs the daemon only for a company's proxy or registry.
    const needed = proxyVariable(env, "HTTPS_PROXY") || registries.length > 0;
    // It reaches containers by their bare names. The daemon applies the rest of NO_PROXY.
    const neighbours = exemptions(env).filter((entry) => /^([\w-]+|[\d./]+)$/.test(entry));
    this.closed = network !== undefined && (network === "none" || !needed);
    const variables = this.closed ? {} : proxyVariables(network ? neighbours : []);
    const trusting = this.#authorities.length + this.#secureHosts().length > 0;
    // An image on a network of its own keeps the options that it sets for Java.
    this.variables = trusting && !this.closed ? withJavaTrust(variables) : variables;
  }

  get description(): string {
    const { network, egress, allowedHosts, blockedRanges } = this.settings;
    const reach = egress === "open"
      ? "any public address"
      : `the usual registries and ${plural(allowedHosts.length, "other host")}`;
    const blocking = `blocking ${blockedRanges.join(", ") || "nothing"}`;
    return `${network ?? `through the daemon, to ${reach}`}, ${blocking}`;
  }

  /** Registries on this machine's loopback, for which a sandbox's tools would use no proxy. */
  get localRegistries(): Destination[] {
    const local = this.registries.map(({ destination }) => destination)
      .filter(({ host }) => isLoopbackHost(host));
    return [...new Map(local.map((destination) => [destination.port, destination])).values()];
  }

  /** Whom the daemon trusts when it connects to a registry. */
  get trust(): tls.SecureContext {
    return this.#trust ??= tls.createSecureContext({
      ca: [...tls.rootCertificates, ...this.#authorities],
    });
  }

  /** In PEM, for sandboxes to trust: the operator's, and the daemon's own if it needs one. */
  async authorities(): Promise<string[]> {
    const own = this.#secureHosts().length > 0 ? [(await this.#issue()).authority] : [];
    return [...this.#authorities, ...own];
  }

  /** What ends a sandbox's TLS connection to a registry here. */
  async terminator(): Promise<(client: Duplex) => Duplex> {
    const { cert, key } = await this.#issue();
    const secureContext = tls.createSecureContext({ cert, key });
    return (client) =>
      new tls.TLSSocket(client, { isServer: true, secureContext }).on(
        "error",
        () => client.destroy(),
      );
  }

  #secureHosts(): string[] {
    return this.registries.filter(({ origin }) => origin.startsWith("https:"))
      .map(({ destination }) => destination.host);
  }

  #issue(): Promise<Certificates> {
    return this.#certificates ??= import("./certificates.ts")
      .then(({ makeCertificates }) => makeCertificates([...new Set(this.#secureHosts())]));
  }
}
