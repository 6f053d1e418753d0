import process from "node:process";
import { exemptions, LOOPBACK, proxyVariable } from "./proxy.ts";

/**
 * Makes `fetch` and child programs follow the proxy variables alike, and trust the system's
 * authorities. Runtimes read these at their first connection, so call it before that.
 */
export function adoptNetworkSettings(env: Record<string, string | undefined> = process.env): void {
  // Binaries that Bun packs are given `--use-system-ca` instead.
  env.DENO_TLS_CA_STORE ??= "mozilla,system";
  const proxies = ["HTTP_PROXY", "HTTPS_PROXY"].filter((name) => proxyVariable(env, name));
  if (proxies.length === 0) return;
  const set = (name: string, value: string): string => env[name] = env[name.toLowerCase()] = value;
  for (const name of proxies) {
    const value = proxyVariable(env, name)!;
    set(name, value.includes("://") ? value : `http://${value}`);
  }
  // Deno and curl do not read `*.example.com`, nor `*` in a list.
  const entries = exemptions(env).map((entry) => entry.replace(/^\*\./, "."));
  set("NO_PROXY", entries.includes("*") ? "*" : [...new Set([...entries, ...LOOPBACK])].join(","));
}
