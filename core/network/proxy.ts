import process from "node:process";
import ipaddr from "ipaddr.js";
import { RadialError } from "../errors.ts";

type Environment = Record<string, string | undefined>;

/** Never sent to a proxy, whose loopback is not ours. Not every tool reads a range. */
export const LOOPBACK = ["localhost", "127.0.0.1", "127.0.0.0/8", "::1"];

export function isLoopbackHost(hostname: string): boolean {
  return LOOPBACK.some((entry) => exempts(entry, bare(hostname), ""));
}

/** The company's proxy for a destination, going by HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export function proxyFor(
  { protocol, hostname, port }: Pick<URL, "protocol" | "hostname" | "port">,
  env: Environment = process.env,
): URL | undefined {
  const secure = protocol === "https:" || protocol === "wss:";
  const name = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = proxyVariable(env, name);
  if (!value) return undefined;
  const host = bare(hostname);
  const exempt = [...LOOPBACK, ...exemptions(env)];
  if (exempt.some((entry) => exempts(entry, host, port || (secure ? "443" : "80")))) return;
  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  throw new RadialError(`${name} is not an http or https URL; correct it or unset it`);
}

/** Tools take these in either case, and most prefer the lower. */
export function proxyVariable(env: Environment, name: string): string | undefined {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;
}

/** The entries of NO_PROXY. */
export function exemptions(env: Environment): string[] {
  return proxyVariable(env, "NO_PROXY")?.toLowerCase().split(/[\s,]+/).filter(Boolean) ?? [];
}

/** A URL's host name without the brackets of an IPv6 address or a final dot. */
export function bare(hostname: string): string {
  return hostname.replace(/^\[|\]$|\.$/g, "");
}

/** `range` is an address or a CIDR range. */
export function inRange(ip: string, range: string): boolean {
  const address = ipaddr.process(ip);
  const [first, bits] = range.split("/");
  const network = ipaddr.parse(first);
  return address.kind() === network.kind() &&
    address.match(network, Number(bits ?? network.toByteArray().length * 8));
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  if (ipaddr.isValid(entry) || ipaddr.isValidCIDR(entry)) {
    return ipaddr.isValid(host) && inRange(host, entry);
  }
  const [, name, only = port] = /^(.*?)(?::(\d+))?$/.exec(entry)!;
  const domain = bare(name).replace(/^\*?\./, "");
  return only === port && (host === domain || host.endsWith(`.${domain}`));
}
