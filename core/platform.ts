// What the public bus needs of the machine that it runs on. The site's build puts
// `site/platform.ts` in this file's place.
import process from "node:process";
import { addressesOf } from "./network/names.ts";
import { proxyFor } from "./network/proxy.ts";

const DNS_TIMEOUT_MS = 3_000;

export interface Platform {
  env: Record<string, string | undefined>;
  /** Tells this process from the others that share a replica. */
  pid: number;
  isRunning(pid: number): boolean;
  /** None if they cannot be known here. */
  addressesOf(host: string): Promise<string[]>;
  textRecords(name: string): Promise<string[][]>;
  proxyFor(url: URL): URL | undefined;
}

export const platform: Platform = {
  env: process.env,
  pid: process.pid,
  isRunning(pid) {
    try {
      // Signal 0 only asks.
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  },
  addressesOf(hostname) {
    const proxied = proxyFor({ protocol: "https:", hostname, port: "" }) !== undefined;
    return addressesOf(hostname, { proxied });
  },
  async textRecords(name) {
    const { Resolver } = await import("node:dns/promises");
    return new Resolver({ timeout: DNS_TIMEOUT_MS, tries: 2 }).resolveTxt(name).catch(() => []);
  },
  proxyFor,
};
