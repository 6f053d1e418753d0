import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { proxyFor } from "../core/network/proxy.ts";
import { splice } from "../core/network/splice.ts";
import { dial, forward } from "../daemon/egress/forward.ts";
import type { Route } from "../daemon/egress/route.ts";
import { Child } from "./child.ts";
import { inNetworkOf } from "./namespace.ts";
import type { Rig } from "./state.ts";

const REGISTRIES = [
  "registry.npmjs.org:443",
  "conda.anaconda.org:443",
  "deb.debian.org:80",
  "deb.debian.org:443",
];
const CHALLENGE = 'Basic realm="company"';
const CA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

/** Where a company proxy sends `HOST:PORT`. For anything else it answers 403. */
export type Directory = (authority: string) => { route: Route; port: number } | undefined;

/** A company's proxy, which alone knows where names lead. It emits `asked` for each request. */
export function companyProxy(find: Directory, login?: string): Server {
  const expected = login && `Basic ${btoa(login)}`;
  const server = createServer((request, response) => {
    const url = URL.parse(request.url!);
    const authority = `${url?.hostname}:${url?.port || 80}`;
    server.emit("asked", authority);
    if (request.headers["proxy-authorization"] !== expected) {
      return response.writeHead(407, { "proxy-authenticate": CHALLENGE }).end();
    }
    const found = find(authority);
    if (!url || !found) return response.writeHead(403).end();
    const destination = { host: url.hostname, port: found.port };
    forward(request, response, { url, destination, route: found.route })
      .catch(() => response.destroy());
  });
  return server.on("connect", async (request, client) => {
    const refuse = (status: string) => void client.resume().end(`HTTP/1.1 ${status}\r\n\r\n`);
    client.on("error", () => {});
    server.emit("asked", request.url);
    if (request.headers["proxy-authorization"] !== expected) {
      return refuse(`407 Log in\r\nproxy-authenticate: ${CHALLENGE}\r\nconnection: close`);
    }
    const found = find(request.url!);
    if (!found) return refuse("403 Forbidden");
    const target = await dial(found.route, { host: "", port: found.port }).catch(() => undefined);
    if (!target) return refuse("502 Bad Gateway");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(client, target);
  });
}

/** The package registries, reached as this machine reaches them. */
const registries: Directory = (authority) => {
  if (!REGISTRIES.includes(authority)) return undefined;
  const [host, port] = authority.split(":");
  const proxy = proxyFor({ protocol: port === "80" ? "http:" : "https:", hostname: host, port });
  return { route: proxy ? { proxy, host } : { addresses: [host] }, port: Number(port) };
};

/**
 * Starts the rig's only way out, a proxy on its loopback that passes package installs, and returns
 * its URL. Call it from the machine's own network.
 */
export async function startUpstream(
  { namespacePid }: Pick<Rig, "namespacePid">,
  directory: string,
  stack: AsyncDisposableStack,
): Promise<string> {
  const server = companyProxy(registries);
  stack.defer(() => void server.close());
  if (!namespacePid) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  const socket = join(directory, "upstream.sock");
  await once(server.listen(socket), "listening");
  const script = `
    import net from "node:net";
    import { splice } from "${import.meta.resolve("../core/network/splice.ts")}";
    process.stdin.resume().on("end", () => process.exit());
    const relay = net.createServer({ noDelay: true }, (client) =>
      splice(client, net.connect(${JSON.stringify(socket)})));
    // Every address here is the rig's own, and containers on its bridge may come too.
    relay.listen(0, "0.0.0.0", () => console.log("port " + relay.address().port));`;
  const command = inNetworkOf(namespacePid, [Deno.execPath(), "eval", "--no-config", script]);
  const relay = stack.use(new Child(command, { detached: true }));
  return `http://127.0.0.1:${(await relay.waitFor(/^port (\d+)$/m))[1]}`;
}

/** The variables that let a daemon in the rig, and so its sandboxes, install packages. */
export function wayOut(): Record<string, string> {
  const proxy = process.env.RADIAL_RIG_PROXY;
  if (!proxy) throw new Error("this needs the rig: use `deno task test FILE`");
  const trust = CA_VARIABLES.filter((name) => process.env[name]);
  return {
    HTTPS_PROXY: proxy,
    HTTP_PROXY: proxy,
    NO_PROXY: "localhost,127.0.0.1",
    ...Object.fromEntries(trust.map((name) => [name, process.env[name]!])),
  };
}
