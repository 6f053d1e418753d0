import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { MAX_RECORD_BYTES } from "../../core/actions/write.ts";
import { notice } from "../../core/command/output.ts";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { checked, offeredBy, schemaOf } from "../../core/operations/catalogue.ts";
import type { AnyOperation } from "../../core/operations/operation.ts";
import { readImage } from "../../core/operations/resolve.ts";
import { attachFile } from "../../core/operations/writes.ts";
import { blobType, readAttachment } from "../../core/picture.ts";
import { type Access, ownOriginOnly } from "./access.ts";
import { MACHINE_CALLS } from "./machine.ts";
import { pageRoutes, type WebBundle } from "./page.ts";
import type { Session, Sessions } from "./session.ts";

const MAX_CALL_BYTES = 2 * MAX_RECORD_BYTES;
/** A page that waits for a change asks again after this long. */
const CHANGE_WAIT_MS = 25_000;

export const CALLS: Map<string, AnyOperation> = new Map([
  ...offeredBy("web"),
  ...Object.entries(MACHINE_CALLS) as [string, AnyOperation][],
]);

const NO_TOKEN = {
  error: "this needs the launch's token; open the URL that `radial web` printed",
};

export interface Site {
  access: Access;
  bundle: WebBundle;
  /** The id of the space that `/` shows. */
  home: string;
  port: number;
  sessions: Sessions;
}

export function createRoutes({ access, bundle, home, port, sessions }: Site): Hono {
  const sessionOf = (c: Context): Promise<Session> => sessions.open(c.req.param("space")!);
  const limit = bodyLimit({
    maxSize: MAX_CALL_BYTES,
    onError: (c) => c.json({ error: "that is too long for one record; shorten it" }, 413),
  });
  return new Hono()
    .onError(explain)
    .use(ownOriginOnly(port))
    .post("/api/launch", (c) => {
      const token = access.redeem(c.req.header("authorization"));
      return token ? c.json({ token }) : c.json(NO_TOKEN, 401);
    })
    .use("/api/*", async (c, next) => {
      if (!access.admits(c.req.header("authorization"))) return c.json(NO_TOKEN, 401);
      await next();
    })
    .get("/api/home", (c) => c.json(home))
    .get("/api/:space/version", async (c) => {
      const signal = AbortSignal.any([c.req.raw.signal, AbortSignal.timeout(CHANGE_WAIT_MS)]);
      return c.json(await (await sessionOf(c)).version(Number(c.req.query("seen")), signal));
    })
    .get("/api/:space/images", async (c) => {
      const { scope, bus } = await sessionOf(c);
      const { author, blob } = readImage(scope.index, c.req.query("name") ?? "");
      const stored = await bus.getBlob(author, blob.ref.$link);
      // Its bytes decide its type, so none is ever markup.
      return c.body(new Uint8Array(stored), 200, { "content-type": blobType(stored) });
    })
    .post("/api/:space/images", async (c) => {
      const writer = await (await sessionOf(c)).writer();
      const name = c.req.query("name") ?? "file";
      const bytes = await readAttachment(name, c.req.raw.body ?? []);
      return c.json(await attachFile.run(writer, { name, bytes }));
    })
    .post("/api/:space/call/:name", limit, async (c) => {
      const operation = CALLS.get(c.req.param("name"));
      if (!operation) return c.json({ error: "there is no such call" }, 404);
      const input = checked(schemaOf(operation), await c.req.json().catch(() => undefined));
      const session = await sessionOf(c);
      const output = operation.writes
        ? operation.run(await session.writer() as never, input)
        : session.read(() => operation.run(session.reader() as never, input));
      return c.json(await output ?? null);
    })
    .all("/api/*", (c) => c.json({ error: "there is no such call" }, 404))
    .route("/", pageRoutes(bundle));
}

function explain(error: Error, c: Context): Response {
  const body = { error: error.message };
  if (error instanceof RadialError) {
    return c.json(body, error instanceof UnavailableError ? 503 : 400);
  }
  notice(`${c.req.path} failed: ${error.message}`);
  return c.json(body, 500);
}
