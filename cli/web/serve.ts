import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult } from "../../core/command/output.ts";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";
import { chooseSpace, openScope, openWorkspace, type ScopeOptions } from "../scope.ts";
import { Access } from "./access.ts";
import { loadAssets } from "./assets.ts";
import { createRoutes } from "./routes.ts";
import { Sessions } from "./session.ts";

const LOOPBACK = "127.0.0.1";
/** Tried first, so that bookmarks outlive a launch. */
const USUAL_PORT = 7423;

export interface WebOptions extends ScopeOptions {
  port?: number;
  open: boolean;
}

/** Serves until interrupted. */
export async function serve(options: WebOptions): Promise<void> {
  const workspace = openWorkspace();
  const space = await chooseSpace(workspace, options);
  // A space that is held is shown at once, and catches up behind the page.
  const { index } = await openScope({ ...options, space, offline: workspace.holds(space) });
  const signal = interruptSignal();
  const sessions = new Sessions(options.profile, signal);
  const home = index.space().id;
  await sessions.open(home);
  const bundle = await loadAssets();

  const server = await listen(options.port);
  const { port } = server.address() as AddressInfo;
  const access = new Access();
  const routes = createRoutes({ access, bundle, home, port, sessions });
  server.on("request", getRequestListener(routes.fetch, { overrideGlobalObjects: false }));

  // A fragment reaches no server, so no log and no Referer.
  const origin = `http://${LOOPBACK}:${port}`;
  const url = `${origin}/#token=${access.token}`;
  printResult({ url }, () => url);
  notice("Whoever has this URL can act as you until you stop the server with Ctrl-C.");
  if (options.open) await openBrowser(`${origin}/#code=${access.launchCode()}`);

  if (!signal.aborted) await once(signal, "abort");
  server.close();
  server.closeAllConnections();
}

async function listen(port: number | undefined): Promise<Server> {
  const server = createServer();
  try {
    await once(server.listen(port ?? USUAL_PORT, LOOPBACK), "listening");
    return server;
  } catch (error) {
    if (port === undefined) return await listen(0);
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new RadialError(`cannot listen on port ${port}: ${cause}; choose another --port`);
  }
}

async function openBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  await open(url).catch(() => notice("Could not start a browser; open the URL yourself."));
}
