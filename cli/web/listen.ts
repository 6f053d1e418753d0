import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";

export const LOOPBACK = "127.0.0.1";
/** Tried in order. A browser keeps drafts and bookmarks by port, so a restart must get the same one. */
const USUAL_PORTS = Array.from({ length: 20 }, (_, at) => 7423 + at);

export async function listen(port?: number, usual: number[] = USUAL_PORTS): Promise<Server> {
  const server = createServer();
  try {
    await once(server.listen(port ?? usual[0] ?? 0, LOOPBACK), "listening");
    return server;
  } catch (error) {
    if (port === undefined && usual.length > 0) return await listen(port, usual.slice(1));
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new RadialError(`cannot listen on port ${port ?? 0}: ${cause}; choose another --port`);
  }
}
