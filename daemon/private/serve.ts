import type { Actor } from "../../core/bus.ts";
import { RadialError } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { serveSpaces } from "../../core/private/endpoint/serve.ts";
import { readPins } from "../../core/private/pins.ts";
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
  const missing = settings.privateSpaces.find((uri) => !readPins(workspace.directory, uri));
  if (missing !== undefined) {
    throw new RadialError(
      `run.privateSpaces names ${missing}, which is not held here; run \`radial ticket accept\` first`,
    );
  }
  const served = await serveSpaces(workspace, {
    relays: settings.relays,
    pollMs: settings.pollMs,
    addressRefreshMs: settings.privateAddressRefreshMs,
    actorsIn: (uri) => settings.privateSpaces.includes(uri) ? actors : [],
    log,
  });
  return { close: async () => await served[Symbol.asyncDispose]() };
}
