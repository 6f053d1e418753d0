import process from "node:process";
import { isLoopbackHost, proxyVariable } from "../../core/network/proxy.ts";

/** The engine applies no proxy to a build by itself. It keeps these arguments out of the image. */
export function buildNetwork(
  desktop: boolean,
  env: Record<string, string | undefined> = process.env,
): { buildargs: Record<string, string>; networkmode?: string } {
  const buildargs: Record<string, string> = {};
  let local = false;
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"]) {
    // apt speaks plain HTTP, and where only the proxy has DNS it has no other way out.
    let value = proxyVariable(env, name) ??
      (name === "HTTP_PROXY" ? proxyVariable(env, "HTTPS_PROXY") : undefined);
    if (!value) continue;
    const url = name === "NO_PROXY" ? null : URL.parse(value);
    if (url && isLoopbackHost(url.hostname)) {
      local = true;
      if (desktop) url.hostname = "host.docker.internal";
      value = url.href;
    }
    buildargs[name] = buildargs[name.toLowerCase()] = value;
  }
  return { buildargs, ...local && !desktop && { networkmode: "host" } };
}
