import { openBrowser } from "../browser.ts";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { getRequestListener } from "@hono/node-server";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult } from "../../core/command/output.ts";
import { ControlClient } from "../../core/control/client.ts";
import { StandIn } from "../../core/private/endpoint/stand-in.ts";
import { shortId } from "../../core/records/id.ts";
import { notifyUntil } from "../notify.ts";
import { chooseSpace, openScope, openWorkspace, type ScopeOptions } from "../scope.ts";
import { Access } from "./access.ts";
import { loadAssets } from "./assets.ts";
import { listen, LOOPBACK } from "./listen.ts";
import { createRoutes } from "./routes.ts";
import { Sessions } from "./session.ts";

export interface WebOptions extends ScopeOptions {
  port?: number;
  open: boolean;
}

/** Serves until interrupted. */
export async function serve(options: WebOptions): Promise<void> {
  const { space, unread } = await firstSpace(options);
  const signal = interruptSignal();
  // It stays up, so peers may as well dial it.
  await using standIn = StandIn.use(openWorkspace());
  standIn.serving = true;
  const sessions = new Sessions(space, options.profile, signal);
  const home = shortId(space);
  const session = await sessions.open(home);
  if (unread) {
    notice("Reading the space for the first time.");
    await session.usable;
    // A command's own sync says what is wrong, if anything is.
    if (!session.partial) await openScope({ ...options, space });
  }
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

  await notifyUntil(signal, ({ replica }) => sessions.open(shortId(replica.space)));
  server.close();
  server.closeAllConnections();
}

/** A space that is held is shown at once, and catches up behind the page. */
async function firstSpace(options: ScopeOptions): Promise<{ space: string; unread?: boolean }> {
  const workspace = openWorkspace();
  const named = options.space !== undefined || !!process.env.RADIAL_SPACE;
  if (!named && workspace.spaces().length === 0) {
    // Someone who only looks after a system service holds no space, but has its turns to watch.
    const daemon = new ControlClient(workspace.directory);
    const [served] = await daemon.running() ? (await daemon.status()).spaces : [];
    if (served) return { space: served.uri };
  }
  const space = await chooseSpace(workspace, options);
  return { space, unread: !workspace.holds(space) };
}
