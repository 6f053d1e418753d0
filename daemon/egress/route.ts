import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { abortable } from "../../core/abortable.ts";
import { codeOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { addressRange } from "../../core/identity/address.ts";
import { inRange, proxyFor } from "../../core/network/proxy.ts";
import { describeRefusal, type RefusedHost } from "../../core/network/refusal.ts";
import { type Destination, entryFor } from "./hosts.ts";

/** Behind a proxy this machine may have no DNS, and a look-up may then take long to fail. */
const PROXIED_LOOKUP_MS = 1000;
const UNRESOLVED_FOR_MS = 300_000;
const MAX_UNRESOLVED = 1000;
/** A connection to any of these reaches the machine that makes it. */
const SELF = ["127.0.0.0/8", "0.0.0.0/8", "::/127"];

export type Environment = Record<string, string | undefined>;
export type Resolve = (host: string) => Promise<string[]>;

/** Straight to addresses that were checked, or to the company's proxy, which is asked for `host`. */
export type Route = { addresses: string[] } | { proxy: URL; host: string };

export interface Rules {
  listed: boolean;
  /** Public addresses may be reached even if they are not listed. */
  open: boolean;
  blockedRanges: string[];
}

/** A destination that the rules forbid. */
export class HostRefusal extends RadialError {
  readonly refused: RefusedHost;

  constructor(destination: Destination, reason: string, allowable: boolean) {
    const refused = { host: entryFor(destination), reason, allowable };
    super(describeRefusal(refused));
    this.refused = refused;
  }
}

/** Decides how a sandbox's connection leaves this machine, if at all. */
export class Router {
  /** Until when each name is left to the proxy. */
  readonly #unresolved = new Map<string, number>();

  constructor(private readonly env: Environment, private readonly resolve: Resolve = systemDns) {}

  async route(destination: Destination, protocol: string, rules: Rules): Promise<Route> {
    // This comes before any look-up, since a name can itself carry data out.
    if (!rules.listed && !rules.open) {
      throw new HostRefusal(destination, "is not an allowed host", true);
    }
    const { host, port } = destination;
    const proxy = proxyFor({ protocol, hostname: host, port: String(port) }, this.env);
    const found = isIP(host) ? [host] : await this.#lookUp(host, proxy !== undefined);
    for (const address of found) check(destination, address, rules);
    if (!proxy) return { addresses: found };
    // Company proxies filter by name. Only a name that nobody listed is held to its address.
    if (rules.listed) return { proxy, host };
    if (found.length > 0) return { proxy, host: found[0] };
    throw new HostRefusal(destination, "only the proxy can look up, so it may not be public", true);
  }

  async #lookUp(host: string, proxied: boolean): Promise<string[]> {
    if (!proxied) {
      return await this.resolve(host).catch((error) => {
        throw new UnavailableError(`cannot find the host ${host} (${codeOf(error)})`);
      });
    }
    if ((this.#unresolved.get(host) ?? 0) > Date.now()) return [];
    const limit = AbortSignal.timeout(PROXIED_LOOKUP_MS);
    return await abortable(this.resolve(host), limit).catch(() => {
      if (this.#unresolved.size >= MAX_UNRESOLVED) this.#unresolved.clear();
      if (limit.aborted) this.#unresolved.set(host, Date.now() + UNRESOLVED_FOR_MS);
      return [];
    });
  }
}

async function systemDns(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true });
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}

function check(destination: Destination, address: string, { listed, blockedRanges }: Rules): void {
  const parsed = ipaddr.process(address);
  // A NAT64 address ends in the IPv4 address that it leads to.
  const forms = parsed.range() === "rfc6052"
    ? [address, parsed.toByteArray().slice(12).join(".")]
    : [address];
  const within = (ranges: string[]): boolean =>
    forms.some((form) => ranges.some((range) => inRange(form, range)));
  if (within(blockedRanges)) throw new HostRefusal(destination, "is in a blocked range", false);
  if (within(SELF)) throw new HostRefusal(destination, "is on the operator's loopback", false);
  if (listed) return;
  const own = Object.values(networkInterfaces()).flat().map((link) => link!.address);
  if (addressRange(address) !== "public" || within(own)) {
    throw new HostRefusal(destination, "is not at a public address", true);
  }
}
