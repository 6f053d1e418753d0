import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { RadialError } from "../../core/errors.ts";
import { addressRange } from "../../core/identity/address.ts";
import { addressesOf, type Resolve } from "../../core/network/names.ts";
import { inRange, proxyFor } from "../../core/network/proxy.ts";
import { describeRefusal, type RefusedHost } from "../../core/network/refusal.ts";
import { type Destination, entryFor } from "./hosts.ts";

/** A connection to any of these reaches the machine that makes it. */
const SELF = ["127.0.0.0/8", "0.0.0.0/8", "::/127"];

export type Environment = Record<string, string | undefined>;

/** Straight to addresses that were checked, or to the company's proxy, which is asked for `host`. */
export type Route = { addresses: string[] } | { proxy: URL; host: string };

export interface Rules {
  listed: boolean;
  /** Public addresses may be reached even if they are not listed. */
  open: boolean;
  /** The operator's loopback may be reached. */
  loopback: boolean;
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
  constructor(private readonly env: Environment, private readonly resolve?: Resolve) {}

  async route(destination: Destination, protocol: string, rules: Rules): Promise<Route> {
    // This comes before any look-up, since a name can itself carry data out.
    if (!rules.listed && !rules.open) {
      throw new HostRefusal(destination, "is not an allowed host", true);
    }
    const { host, port } = destination;
    const via = (protocol: string): URL | undefined =>
      proxyFor({ protocol, hostname: host, port: String(port) }, this.env);
    const proxied = (via(protocol) ?? via("https:")) !== undefined;
    const found = isIP(host) ? [host] : await addressesOf(host, { proxied, resolve: this.resolve });
    // Where only HTTPS_PROXY is set and only the proxy has DNS, plain HTTP has no other way out.
    const proxy = via(protocol) ?? (found.length === 0 ? via("https:") : undefined);
    for (const address of found) check(destination, address, rules);
    if (!proxy) return { addresses: found };
    // Company proxies filter by name. Only a name that nobody listed is held to its address.
    if (rules.listed) return { proxy, host };
    if (found.length > 0) return { proxy, host: found[0] };
    throw new HostRefusal(destination, "only the proxy can look up, so it may not be public", true);
  }
}

function check(
  destination: Destination,
  address: string,
  { listed, loopback, blockedRanges }: Rules,
): void {
  const parsed = ipaddr.process(address);
  // A NAT64 address ends in the IPv4 address that it leads to.
  const forms = parsed.range() === "rfc6052"
    ? [address, parsed.toByteArray().slice(12).join(".")]
    : [address];
  const within = (ranges: string[]): boolean =>
    forms.some((form) => ranges.some((range) => inRange(form, range)));
  if (within(blockedRanges)) throw new HostRefusal(destination, "is in a blocked range", false);
  if (!loopback && within(SELF)) {
    throw new HostRefusal(destination, "is on the operator's loopback", false);
  }
  if (listed) return;
  const own = Object.values(networkInterfaces()).flat().map((link) => link!.address);
  if (addressRange(address) !== "public" || within(own)) {
    throw new HostRefusal(destination, "is not at a public address", true);
  }
}
