// HTTP on a Unix socket. Whoever can open the socket is the operator.
import { Buffer } from "node:buffer";
import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { Readable } from "node:stream";
import { Hono } from "hono";
import { controlSocket } from "../../core/control/socket.ts";
import { type Control, CONTROL_VERSION, type Diagnosis } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { listen, type Listening } from "./listen.ts";

const OWNER_ONLY = 0o600;
const OWNER_AND_GROUP = 0o660;
const OTHER_VERSION = "the running daemon is of another version; restart it, or upgrade";

type Query = Partial<Record<string, string>>;

export interface ControlOptions {
  dataDir: string;
  /** A second socket, for the daemon's group. */
  shared?: string;
  doctor?(config: string | undefined, signal: AbortSignal): Promise<Diagnosis[]>;
}

function count(name: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value);
  throw new RadialError(`${name} must be a whole number from 1 up`);
}

function routes(control: Control, { doctor }: ControlOptions): Hono {
  const app = new Hono().basePath(`/${CONTROL_VERSION}`);
  const call = (method: string, path: string, answer: (query: Query) => Promise<unknown>): void =>
    void app.on(method, path, async (c) => c.json(await answer(c.req.query()) ?? {}));
  call("GET", "/status", () => control.status());
  call(
    "GET",
    "/turns",
    ({ request, live, limit }) =>
      control.turns({ request, live: live === "true", limit: count("limit", limit) }),
  );
  call("GET", "/turn", ({ turn = "" }) => control.turn(turn));
  call("GET", "/page", ({ turn = "", from }) => control.logPage(turn, count("from", from) ?? 0));
  call("GET", "/usage", ({ days }) => control.usage(count("days", days) ?? 1));
  call("POST", "/cancel", ({ turn = "" }) => control.cancel(turn));
  call("POST", "/retry", ({ turn = "" }) => control.retry(turn));
  call("POST", "/reset", ({ request = "" }) => control.resetClaim(request));
  return app
    .post(
      "/doctor",
      async (c) => c.json(await doctor?.(c.req.query("config"), c.req.raw.signal) ?? []),
    )
    .get("/log", async (c) => {
      const { turn = "", follow } = c.req.query();
      const lines = control.log(turn, { follow: follow === "true", signal: c.req.raw.signal });
      // An unknown turn is refused here, while the status can still say so.
      const first = await lines[Symbol.asyncIterator]().next();
      async function* text(): AsyncIterable<Buffer> {
        if (!first.done) yield Buffer.from(`${JSON.stringify(first.value)}\n`);
        for await (const line of lines) yield Buffer.from(`${JSON.stringify(line)}\n`);
      }
      return c.body(Readable.toWeb(Readable.from(text())) as ReadableStream);
    })
    .notFound((c) => c.json({ error: OTHER_VERSION }, 400))
    .onError((error, c) => c.json({ error: messageOf(error) }, 400));
}

/** Call it holding the data directory's lock, which is what makes an existing socket a stale one. */
export async function serveControl(
  control: Control,
  options: ControlOptions,
): Promise<{ close(): Promise<void> }> {
  const { dataDir, shared } = options;
  const app = routes(control, options);
  const own = controlSocket(dataDir);
  makePrivate(dirname(own));
  const sockets = [await serveAt(own, OWNER_ONLY, app)];
  const close = async (): Promise<void> => void await Promise.all(sockets.map((s) => s.close()));
  try {
    if (shared) sockets.push(await serveAt(shared, OWNER_AND_GROUP, app));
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

async function serveAt(path: string, mode: number, app: Hono): Promise<Listening> {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket()) rmSync(path);
  const remedy = "check that its directory exists and is writable";
  const listening = await listen({ path }, app, remedy);
  chmodSync(path, mode);
  return listening;
}
