import { once } from "node:events";
import { chmod, open } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { basename, dirname } from "node:path";
import type { Duplex } from "node:stream";
import { ENDPOINT_PORT } from "../../core/sidecar/calls.ts";
import type { Gate, Via } from "../../core/sidecar/supervision.ts";
import type { Egress } from "../egress/egress.ts";
import { SandboxProxy } from "../egress/sandbox-proxy.ts";
import type { TcpGate } from "./gate.ts";
import { INSIDE } from "./layout.ts";
import type { Supervisor } from "./supervisor.ts";

/** Package managers fetch many files at once. */
const MAX_CONNECTIONS = 512;
const MAX_SOCKET_PATH_BYTES = 100;

/** A request that shows such a token is for the daemon, and is never sent on. */
export const TURN_TOKEN_PREFIX = "radial-turn-";

const refuse: RequestListener = (_request, response) => {
  response.writeHead(503, { "content-type": "application/json" })
    .end(JSON.stringify({ error: "no turn is running in this sandbox" }));
};

/**
 * The daemon's side of one sandbox's endpoint: an HTTP server that only that sandbox reaches. It is
 * the sandbox's proxy as well.
 */
export class Endpoint {
  listener: RequestListener = refuse;
  readonly proxy: SandboxProxy;
  readonly #sockets = new Set<Duplex>();
  readonly #undo: (() => unknown)[] = [];
  // Idle connections are kept: one closed just as its client reuses it would fail a model call.
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });

  constructor(egress: Egress) {
    const proxy = this.proxy = new SandboxProxy(egress);
    this.#server.on("request", (request, response) => {
      // Git asks for its origin by the whole URL too, and shows the turn's token.
      const brokered = request.headers.authorization?.includes(TURN_TOKEN_PREFIX);
      if (brokered || !proxy.route(request, response)) this.listener(request, response);
    });
    this.#server.on("connect", (request, client, head) => proxy.tunnel(request, client, head));
    this.#server.on("connection", (socket: Duplex) => {
      if (this.#sockets.size >= MAX_CONNECTIONS) return void socket.destroy();
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    });
  }

  /** Opens it inside the sandbox, with the operator's authorities trusted there. */
  async open(supervisor: Supervisor, via: Via, signal: AbortSignal): Promise<void> {
    if (via === "stream") {
      supervisor.streams.accept = (stream) => this.#server.emit("connection", stream);
    }
    const { localRegistries: tunnels } = this.proxy.egress;
    const authorities = await this.proxy.egress.authorities();
    await Promise.all([
      supervisor.order(
        { op: "listen", port: ENDPOINT_PORT, socket: INSIDE.socket, via, tunnels },
        signal,
      ),
      authorities.length > 0 &&
      supervisor.order({ op: "trust", authorities, directory: INSIDE.forge }, signal),
    ]);
  }

  /** Any user may connect, so a directory above `path` must be private. */
  async listenAt(path: string): Promise<void> {
    let address = path;
    if (new TextEncoder().encode(path).length > MAX_SOCKET_PATH_BYTES) {
      // The handle stays open, since closing the server unlinks the socket by the same name.
      const directory = await open(dirname(path));
      this.#undo.push(() => directory.close());
      address = `/proc/self/fd/${directory.fd}/${basename(path)}`;
    }
    await once(this.#server.listen(address), "listening");
    await chmod(path, 0o666);
  }

  /** `host` is the gate's address as the sandbox dials it. */
  async listenBehind(gate: TcpGate, host: string): Promise<Gate> {
    const pass = await gate.issue((socket) => this.#server.emit("connection", socket));
    this.#undo.push(pass.revoke);
    return { host, port: pass.port, token: pass.token };
  }

  async close(): Promise<void> {
    this.listener = refuse;
    this.proxy.close();
    this.#server.close(() => {});
    this.#sockets.forEach((socket) => socket.destroy());
    await Promise.all(this.#undo.splice(0).map((undo) => undo()));
  }
}
