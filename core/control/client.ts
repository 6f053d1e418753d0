import { existsSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import process from "node:process";
import { json } from "node:stream/consumers";
import { dataDirectory } from "../data-dir.ts";
import { codeOf, messageOf, RadialError, UnavailableError } from "../errors.ts";
import { logLines } from "./log-lines.ts";
import { controlSocket, SERVICE_SOCKET } from "./socket.ts";
import {
  type Control,
  CONTROL_VERSION,
  type DaemonStatus,
  type Diagnosis,
  type LogPage,
  type TurnDetail,
  type TurnFilter,
  type TurnLogLine,
  type TurnView,
  type UsageRow,
} from "./types.ts";

const REPLY_TIMEOUT_MS = 30_000;
const DOCTOR_TIMEOUT_MS = 600_000;

/** Nothing listens on the control socket. */
export class NoDaemonError extends UnavailableError {
  override name = "NoDaemonError";
}

type Query = Record<string, string | number | boolean | undefined>;

/** Talks to the daemon at RADIAL_CONTROL_SOCKET, or else to the one on this data directory. */
export class ControlClient implements Control {
  constructor(private readonly dataDir: string) {}

  /** Someone who chose no data directory and runs no daemon means the system service, if any. */
  get socket(): string {
    const { RADIAL_CONTROL_SOCKET: named, RADIAL_DATA_DIR: chosen } = process.env;
    if (named) return named;
    const own = controlSocket(this.dataDir);
    const usual = !chosen && this.dataDir === dataDirectory();
    return usual && !existsSync(own) && existsSync(SERVICE_SOCKET) ? SERVICE_SOCKET : own;
  }

  async running(): Promise<boolean> {
    try {
      await this.status();
      return true;
    } catch (error) {
      if (error instanceof NoDaemonError) return false;
      throw error;
    }
  }

  status(): Promise<DaemonStatus> {
    return this.call("GET", "status");
  }

  turns(filter: TurnFilter = {}): Promise<TurnView[]> {
    return this.call("GET", "turns", { ...filter });
  }

  async *log(
    turn: string,
    { follow, signal }: { follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncIterable<TurnLogLine> {
    const response = await this.send("GET", "log", { turn, follow }, signal);
    try {
      for await (const { line } of logLines(response)) yield line;
    } catch (error) {
      if (!signal?.aborted) throw this.explain(error);
    } finally {
      response.destroy();
    }
  }

  turn(turn: string): Promise<TurnDetail> {
    return this.call("GET", "turn", { turn });
  }

  logPage(turn: string, from: number): Promise<LogPage> {
    return this.call("GET", "page", { turn, from: from || undefined });
  }

  cancel(turn: string): Promise<TurnView> {
    return this.call("POST", "cancel", { turn });
  }

  retry(turn: string): Promise<TurnView> {
    return this.call("POST", "retry", { turn });
  }

  async resetClaim(request: string): Promise<void> {
    await this.call("POST", "reset", { request });
  }

  usage(days: number): Promise<UsageRow[]> {
    return this.call("GET", "usage", { days });
  }

  /** The daemon's own diagnosis. It is empty if the daemon runs on another file than `config`. */
  async doctor(config: string | undefined, signal: AbortSignal): Promise<Diagnosis[]> {
    const limit = AbortSignal.any([signal, AbortSignal.timeout(DOCTOR_TIMEOUT_MS)]);
    return await json(await this.send("POST", "doctor", { config }, limit)) as Diagnosis[];
  }

  private async call<T>(method: string, name: string, query: Query = {}): Promise<T> {
    return await json(
      await this.send(method, name, query, AbortSignal.timeout(REPLY_TIMEOUT_MS)),
    ) as T;
  }

  private async send(
    method: string,
    name: string,
    query: Query,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
    const path = `/${CONTROL_VERSION}/${name}?${search}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ socketPath: this.socket, method, path, signal, agent: false }, resolve)
        .on("error", (error) => reject(this.explain(error)))
        .end();
    });
    if (response.statusCode === 200) return response;
    throw new RadialError((await json(response) as { error: string }).error);
  }

  private explain(error: unknown): RadialError {
    switch (codeOf(error)) {
      case "ENOENT":
      case "ECONNREFUSED":
        return new NoDaemonError(
          `no daemon is listening at ${this.socket}; start one with \`radiald up\` or \`radiald run\``,
        );
      case "EACCES":
        return new RadialError(
          `you may not use ${this.socket}; run as the daemon's user, or join the socket's group`,
        );
      default:
        return new UnavailableError(
          `the daemon at ${this.socket} did not answer (${messageOf(error)}); check its log`,
        );
    }
  }
}
