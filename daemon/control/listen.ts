import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { ListenOptions } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { messageOf, RadialError } from "../../core/errors.ts";

export interface Listening {
  server: Server;
  close(): Promise<void>;
}

/** `remedy` is what to do if the address cannot be used. */
export async function listen(
  address: ListenOptions,
  app: Hono,
  remedy: string,
): Promise<Listening> {
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer(listener).listen(address);
  await once(server, "listening").catch((cause) => {
    const where = address.path ?? `${address.host}:${address.port}`;
    throw new RadialError(`cannot listen on ${where} (${messageOf(cause)}); ${remedy}`, { cause });
  });
  return {
    server,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
