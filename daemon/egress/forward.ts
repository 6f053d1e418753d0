import { Buffer } from "node:buffer";
import { once } from "node:events";
import {
  Agent,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as httpRequest,
  type ServerResponse,
} from "node:http";
import { isIP, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import tls from "node:tls";
import { RadialError } from "../../core/errors.ts";
import { connectTo, connectToProxy, proxyHeaders, tunnel } from "../../core/network/tunnel.ts";
import { authorityOf, type Destination } from "./hosts.ts";
import type { Route } from "./route.ts";

const PER_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;
/** All that a read needs. Other headers can change its method, its path or where its links lead. */
const READ_HEADERS = /^(accept|user-agent|range|if-[a-z-]+|npm-[a-z-]+|pacote-[a-z-]+)$/;
const HANDSHAKE_TIMEOUT_MS = 20_000;

export interface Forwarding {
  url: URL;
  destination: Destination;
  route: Route;
  /** For an https URL. Without one, the request has a connection to itself. */
  agent?: Agent;
  /** Sent with a read. A reply that holds one of `secrets` is cut off. */
  credential?: { authorization: string; secrets: string[] };
}

export function dial(route: Route, { port }: Destination): Promise<Socket> {
  return "proxy" in route
    ? tunnel(route.proxy, authorityOf({ host: route.host, port }))
    : connectTo(route.addresses, port);
}

/** Keeps TLS connections to one host, each made by the route that `find` gives at the time. */
export function secureAgent(
  destination: Destination,
  find: () => Promise<Route>,
  secureContext: tls.SecureContext,
): Agent {
  const { host } = destination;
  const servername = isIP(host) ? undefined : host;
  return agentOf({ keepAlive: true }, async () => {
    const socket = await dial(await find(), destination);
    const secure = tls.connect({ socket, host, servername, secureContext }).on("error", () => {});
    const signal = AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS);
    await once(secure, "secureConnect", { signal }).catch((error) => {
      socket.destroy();
      throw error;
    });
    return secure;
  });
}

function agentOf(options: { keepAlive: boolean }, connect: () => Promise<Socket>): Agent {
  const createConnection = (_: unknown, done: (error: Error | null, made?: Socket) => void): void =>
    void connect().then((socket) => done(null, socket), done);
  return Object.assign(new Agent(options), { createConnection });
}

/** Sends a request on and streams the reply. Plain HTTP is not tunnelled: proxies seldom allow it. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { url, destination: { port }, route, agent, credential }: Forwarding,
): Promise<void> {
  if (request.socket.destroyed) return;
  const company = !agent && "proxy" in route ? route : undefined;
  const origin = company ? `http://${authorityOf({ host: company.host, port })}` : "";
  const outgoing = httpRequest({
    agent: agent ?? agentOf(
      { keepAlive: false },
      () => "proxy" in route ? connectToProxy(route.proxy) : connectTo(route.addresses, port),
    ),
    method: request.method,
    path: origin + url.pathname + url.search,
    headers: {
      ...only(
        request.headers,
        (name) => credential ? READ_HEADERS.test(name) : !PER_HOP.test(name),
      ),
      ...credential && { authorization: credential.authorization, "accept-encoding": "identity" },
      ...company && proxyHeaders(company.proxy),
      // The sandbox's own Host could name another site at the same address.
      host: url.host,
    },
  });
  response.once("close", () => response.writableFinished || outgoing.destroy());
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on("response", resolve).on("error", reject);
    if (credential) outgoing.end();
    else request.pipe(outgoing);
  });
  const secrets = credential?.secrets ?? [];
  response.writeHead(
    reply.statusCode!,
    only(reply.headers, (name, value) =>
      !PER_HOP.test(name) && name !== "transfer-encoding" &&
      !(credential && name === "set-cookie") && !secrets.some((secret) => value.includes(secret))),
  );
  await (credential ? pipeline(reply, without(secrets), response) : pipeline(reply, response));
}

function only(
  headers: IncomingHttpHeaders,
  keep: (name: string, value: string) => boolean,
): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name, v]) => keep(name, String(v))));
}

/** Holds back as much of a body as could be the start of a secret. */
function without(secrets: string[]): (body: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  const longest = Math.max(...secrets.map(({ length }) => length));
  return async function* (body) {
    let held = Buffer.alloc(0);
    for await (const chunk of body) {
      const bytes = Buffer.concat([held, chunk]);
      if (secrets.some((secret) => bytes.includes(secret))) {
        throw new RadialError("the registry's reply holds its token");
      }
      held = bytes.subarray(-longest);
      if (bytes.length > longest) yield bytes.subarray(0, -longest);
    }
    if (held.length > 0) yield held;
  };
}
