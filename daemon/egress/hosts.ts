import { bare } from "../../core/network/proxy.ts";
import groups from "./default-hosts.json" with { type: "json" };

const WEB_PORTS = [80, 443];
const LABELS = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const MAX_NAME_LENGTH = 253;

export const DEFAULT_HOSTS: string[] = Object.values(groups).flat();

/** Where a connection is to go. `host` is a lower-case name, or an address without brackets. */
export interface Destination {
  host: string;
  port: number;
}

/** Reads `HOST:PORT`. Every spelling of an address, such as 0x7f.1, comes out as the usual one. */
export function parseDestination(authority: string): Destination | undefined {
  const [, name, digits] = /^([^\s/\\@?#]+):(\d{1,5})$/.exec(authority) ?? [];
  const url = name && URL.parse(`http://${name}:${digits}`);
  if (!url || Number(digits) === 0) return undefined;
  const host = bare(url.hostname);
  const valid = host.includes(":") || host.length <= MAX_NAME_LENGTH && LABELS.test(host);
  return valid ? { host, port: Number(digits) } : undefined;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination | undefined {
  const usual = protocol === "https:" ? 443 : protocol === "ssh:" ? 22 : 80;
  return parseDestination(`${hostname}:${port || usual}`);
}

export function authorityOf({ host, port }: Destination): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** The entry that would list a destination. */
export function entryFor(destination: Destination): string {
  const authority = authorityOf(destination);
  return WEB_PORTS.includes(destination.port) ? authority.replace(/:\d+$/, "") : authority;
}

/**
 * The stored form of what someone typed: a host, `*.DOMAIN` or `*`, with or without a port, or a
 * pasted URL. Nothing if it is none of these.
 */
export function parseEntry(typed: string): string | undefined {
  const text = typed.trim();
  if (text === "*") return text;
  const wildcard = text.startsWith("*.") ? "*." : "";
  const url = text.includes("://") ? URL.parse(text) : undefined;
  const rest = text.slice(wildcard.length).replace(/\/$/, "");
  const destination = url
    ? destinationOf(url)
    : parseDestination(rest) ?? parseDestination(`${rest}:443`);
  return destination && wildcard + entryFor(destination);
}

/** An entry without a port covers 80 and 443. */
export function lists(entry: string, destination: Destination): boolean {
  const wanted = entryFor(destination);
  if (entry === "*") return wanted === entryFor({ ...destination, port: 443 });
  return entry.startsWith("*.") ? wanted.endsWith(entry.slice(1)) : wanted === entry;
}
