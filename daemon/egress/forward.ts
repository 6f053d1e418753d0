import { type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { connectTo, connectToProxy, proxyHeaders, tunnel } from "../../core/network/tunnel.ts";
import { authorityOf, type Destination } from "./hosts.ts";
import type { Route } from "./route.ts";

const PER_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

export function dial(route: Route, { port }: Destination): Promise<Socket> {
  return "proxy" in route
    ? tunnel(route.proxy, authorityOf({ host: route.host, port }))
    : connectTo(route.addresses, port);
}

/** Sends on a plain HTTP request, and streams the reply. Company proxies seldom tunnel those. */
export async function forwardPlain(
  request: IncomingMessage,
  response: ServerResponse,
  { url, destination: { port }, route }: { url: URL; destination: Destination; route: Route },
): Promise<void> {
  const proxied = "proxy" in route;
  const socket = await (proxied ? connectToProxy(route.proxy) : connectTo(route.addresses, port));
  try {
    if (request.socket.destroyed) return;
    response.once("close", () => socket.destroy());
    const origin = proxied ? `http://${authorityOf({ host: route.host, port })}` : "";
    const outgoing = httpRequest({
      createConnection: () => socket,
      method: request.method,
      path: origin + url.pathname + url.search,
      // The sandbox's own Host could name another site at the same address.
      headers: { ...endToEnd(request), host: url.host, ...proxied && proxyHeaders(route.proxy) },
    });
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request.pipe(outgoing.on("response", resolve).on("error", reject));
    });
    const { "transfer-encoding": _, ...headers } = endToEnd(reply);
    await pipeline(reply, response.writeHead(reply.statusCode!, headers));
  } finally {
    socket.destroy();
  }
}

function endToEnd({ headers }: IncomingMessage): IncomingMessage["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !PER_HOP.test(name)));
}
