import type { Actor } from "../../core/bus.ts";
import type { Home } from "../../core/home.ts";
import { serveSpaces } from "../../core/private/endpoint/serve.ts";
import type { RunSettings } from "../config/schema.ts";
import type { Log } from "../log.ts";

interface Serving {
  workspace: Home;
  settings: RunSettings;
  actors: Actor[];
  log: Log;
}

/** Makes the daemon the carrier of its data directory's private spaces. */
export async function servePrivateSpaces(
  { workspace, settings, actors, log }: Serving,
): Promise<{ close(): Promise<void> }> {
  const served = await serveSpaces(workspace, {
    relays: settings.relays,
    pollMs: settings.pollMs,
    addressRefreshMs: settings.privateAddressRefreshMs,
    actorsIn: (uri) => settings.privateSpaces.includes(uri) ? actors : [],
    log,
  });
  return { close: async () => await served[Symbol.asyncDispose]() };
}
