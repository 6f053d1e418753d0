// HTTP on a Unix socket. Whoever can open the socket is the operator.
import { once } from "node:events";
import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { dirname } from "node:path";
import process from "node:process";
import { controlSocket } from "../../core/control/socket.ts";
import { type Control, CONTROL_VERSION } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { answerJson } from "../broker/proxy.ts";
import { listen, type Listening } from "./listen.ts";

const OWNER_ONLY = 0o600;
const OWNER_AND_GROUP = 0o660;

type Call = (control: Control, query: URLSearchParams) => Promise<unknown>;

function count(query: URLSearchParams, name: string): number | undefined {
  const value = query.get(name);
  if (value === null) return undefined;
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value);
  throw new RadialError(`${name} must be a whole number from 1 up`);
}

const CALLS: Record<string, Call> = {
  "GET status": (control) => control.status(),
  "GET turns": (control, query) =>
    control.turns({
      request: query.get("request") ?? undefined,
      live: query.get("live") === "true",
      limit: count(query, "limit"),
    }),
  "GET usage": (control, query) => control.usage(count(query, "days") ?? 1),
  "POST cancel": (control, query) => control.cancel(query.get("turn") ?? ""),
  "POST retry": (control, query) => control.retry(query.get("turn") ?? ""),
  "POST reset": (control, query) => control.resetClaim(query.get("request") ?? ""),
};

/** Call it holding the data directory's lock, which is what makes an existing socket a stale one. */
export async function serveControl(
  control: Control,
  { dataDir, shared }: { dataDir: string; shared?: string },
): Promise<{ close(): Promise<void> }> {
  const own = controlSocket(dataDir);
  makePrivate(dirname(own));
  const sockets = [await serveAt(own, OWNER_ONLY, control)];
  const close = async (): Promise<void> => void await Promise.all(sockets.map((s) => s.close()));
  try {
    if (shared) sockets.push(await serveAt(shared, OWNER_AND_GROUP, control));
  } catch (error) {
    await close();
    throw error;
  }
  return { close };
}

function makePrivate(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const found = lstatSync(directory);
  if (!found.isDirectory() || found.uid !== (process.getuid?.() ?? found.uid)) {
    throw new RadialError(`${directory} belongs to another user; remove it`);
  }
  chmodSync(directory, 0o700);
}

async function serveAt(path: string, mode: number, control: Control): Promise<Listening> {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket()) rmSync(path);
  const listening = await listen({ path }, (request, response) => {
    answer(control, request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else answerJson(response, 400, { error: messageOf(error) });
    });
  }, "check that its directory exists and is writable");
  chmodSync(path, mode);
  return listening;
}

async function answer(
  control: Control,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { pathname, searchParams: query } = new URL(request.url ?? "", "http://radiald");
  const [, version, name] = pathname.split("/");
  const call = `${request.method} ${name}`;
  if (version === CONTROL_VERSION && call === "GET log") return stream(control, query, response);
  if (version !== CONTROL_VERSION || !Object.hasOwn(CALLS, call)) {
    throw new RadialError("the running daemon is of another version; restart it, or upgrade");
  }
  answerJson(response, 200, await CALLS[call](control, query) ?? {});
}

async function stream(
  control: Control,
  query: URLSearchParams,
  response: ServerResponse,
): Promise<void> {
  const gone = new AbortController();
  const { signal } = gone;
  response.on("close", () => gone.abort());
  const follow = query.get("follow") === "true";
  for await (const line of control.log(query.get("turn") ?? "", { follow, signal })) {
    if (!response.write(`${JSON.stringify(line)}\n`)) await once(response, "drain", { signal });
  }
  response.end();
}
