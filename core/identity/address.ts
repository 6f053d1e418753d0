import ipaddr from "ipaddr.js";
import { RadialError } from "../errors.ts";
import { platform } from "../platform.ts";
import { timeLeft } from "../recent.ts";
import { plcUrl } from "./services.ts";

const LOOKUP_TTL_MS = 60_000;
const MAX_REMEMBERED_HOSTS = 1000;
const LOCAL_RANGES = ["loopback", "private", "uniqueLocal", "carrierGradeNat"];
/** Cloud metadata services that lie in otherwise ordinary private ranges. */
const METADATA = ["fd00:ec2::254", "100.100.100.200"];

/** `forbidden` is link-local, multicast, reserved and whatever else no server should be at. */
export type Range = "public" | "local" | "forbidden";

const remembered = new Map<string, { until: number; range: Promise<Range> }>();

export function addressRange(ip: string): Range {
  const address = ipaddr.process(ip);
  if (METADATA.includes(address.toString())) return "forbidden";
  const range = address.range();
  // On a NAT64 network every IPv4 host has such an address, which ends in the real one.
  if (range === "rfc6052") return addressRange(address.toByteArray().slice(12).join("."));
  return range === "unicast" ? "public" : LOCAL_RANGES.includes(range) ? "local" : "forbidden";
}

/** The most restricted range among a host's addresses. One that only the proxy knows is public. */
export function hostRange(hostname: string): Promise<Range> {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (host === "localhost") return Promise.resolve("local");
  if (ipaddr.isValid(host)) return Promise.resolve(addressRange(host));
  const known = remembered.get(host);
  if (known && timeLeft(known.until, LOOKUP_TTL_MS) > 0) return known.range;
  const range = platform.addressesOf(host).then((found): Range => {
    const ranges = found.map(addressRange);
    return (["forbidden", "local"] as const).find((worst) => ranges.includes(worst)) ?? "public";
  }, (cause) => {
    remembered.delete(host);
    throw cause;
  });
  if (remembered.size >= MAX_REMEMBERED_HOSTS) remembered.clear();
  remembered.set(host, { until: Date.now() + LOOKUP_TTL_MS, range });
  return range;
}

/**
 * Refuses a URL that someone else chose unless it is https on a public address. A local address is
 * allowed only where the PLC directory is local too, as on a test or company network.
 *
 * A name may resolve differently when the connection is made. TLS covers that gap: a private host
 * has no certificate for the name, so it never receives the request.
 */
export async function checkDestination(url: URL): Promise<void> {
  if (!/^https?:$/.test(url.protocol)) {
    throw new RadialError(`refusing the ${url.protocol} URL; its owner must publish an https one`);
  }
  const range = await hostRange(url.hostname);
  if (range === "public" && url.protocol === "https:") return;
  if (range === "local" && await hostRange(new URL(plcUrl()).hostname) === "local") return;
  const remedy = range === "local"
    ? "if it is your own PDS, log in to it with --pds"
    : "its owner must publish another";
  const fault = range === "public" ? "does not use https" : "is not a public address";
  throw new RadialError(`refusing to contact ${url.origin}, which ${fault}; ${remedy}`);
}
