import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";
import type { RunnerSettings } from "./settings.ts";

const TOKEN_LENGTH = 64;
const TOKEN_TIMEOUT_MS = 10_000;
/** Connections that have shown no token yet. One more pushes the oldest out. */
const MAX_STRANGERS = 256;

/** The host that sandboxes dial, unless the listening address names none that they can use. */
export function advertisedHost(
  { address, advertise }: RunnerSettings["turnListen"],
): string | undefined {
  return advertise ??
    (isLoopback(address) || ["0.0.0.0", "::"].includes(address) ? undefined : address);
}

export function isLoopback(address: string): boolean {
  return /^(127\.|::1$)/.test(address);
}

export interface Pass {
  token: string;
  port: number;
  revoke(): void;
}

/** The TCP transport: one port, on which a connection's first bytes say whose it is. */
export class TcpGate {
  readonly #listen: RunnerSettings["turnListen"];
  readonly #holders = new Map<string, (socket: Socket) => void>();
  readonly #strangers = new Set<Socket>();
  #server: Promise<Server> | undefined;

  constructor(listen: RunnerSettings["turnListen"]) {
    this.#listen = listen;
  }

  /** Listens from the first pass on, so that a runner can be opened beside a running daemon. */
  async issue(accept: (socket: Socket) => void): Promise<Pass> {
    const server = await (this.#server ??= this.#open());
    const token = randomBytes(TOKEN_LENGTH / 2).toString("hex");
    this.#holders.set(token, accept);
    const { port } = server.address() as AddressInfo;
    return { token, port, revoke: () => void this.#holders.delete(token) };
  }

  async close(): Promise<void> {
    this.#strangers.forEach((socket) => socket.destroy());
    (await this.#server?.catch(() => undefined))?.close();
  }

  async #open(): Promise<Server> {
    const { address, port } = this.#listen;
    const server = createServer({ noDelay: true }, (socket) => this.#challenge(socket));
    await once(server.listen(port, address), "listening").catch((error) => {
      this.#server = undefined;
      const cause = codeOf(error) ?? messageOf(error);
      throw new RadialError(`cannot listen on ${address}:${port} (${cause}); fix run.turnListen`);
    });
    return server;
  }

  #challenge(socket: Socket): void {
    if (this.#strangers.size >= MAX_STRANGERS) {
      const [oldest] = this.#strangers;
      this.#strangers.delete(oldest.destroy());
    }
    this.#strangers.add(socket);
    const timer = setTimeout(() => socket.destroy(), TOKEN_TIMEOUT_MS);
    const settle = (): void => {
      clearTimeout(timer);
      this.#strangers.delete(socket);
      socket.off("data", read);
    };
    let shown = "";
    const read = (chunk: Uint8Array): void => {
      shown += new TextDecoder().decode(chunk);
      if (shown.length < TOKEN_LENGTH) return;
      settle();
      const accept = this.#holders.get(shown);
      if (!accept) return void socket.destroy();
      socket.write("+");
      accept(socket);
    };
    socket.on("error", () => {}).on("close", settle).on("data", read);
  }
}
