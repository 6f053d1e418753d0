import { RadialError } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { waitForLock } from "../../lock.ts";
import { recover } from "../../replica/damage.ts";
import { privateSpaces, replicaDirectory } from "../pins.ts";
import { wakeEndpoint } from "../wake.ts";
import { Endpoint, type EndpointOptions } from "./endpoint.ts";
import { claimServing, endpointLockPath } from "./identity.ts";

/** Long enough for a stand-in to finish what it is sending. */
const LOCK_WAIT_MS = 30_000;

/** Takes the endpoint, and carries every private space of the data directory until disposed of. */
export async function serveSpaces(
  home: Home,
  options: Omit<EndpointOptions, "serving" | "standsIn">,
): Promise<AsyncDisposable & { endpoint: Endpoint }> {
  const { directory } = home;
  const taken = (cause?: unknown): never => {
    throw new RadialError(
      `another process carries the private spaces of ${directory}; ` +
        "stop that `radiald` or `radial private serve` first",
      { cause },
    );
  };
  await using opening = new AsyncDisposableStack();
  opening.use(claimServing(directory) ?? taken());
  wakeEndpoint(directory);
  opening.use(
    await waitForLock(endpointLockPath(directory), AbortSignal.timeout(LOCK_WAIT_MS)).catch(taken),
  );
  // Damage that a turn met later would stop the work of every space.
  for (const uri of privateSpaces(directory)) {
    const told = recover(replicaDirectory(directory, uri));
    if (told) options.log?.warn(told);
  }
  const endpoint = opening.use(await Endpoint.open(home, { ...options, serving: true }));
  endpoint.serveAll();
  const held = opening.move();
  return { endpoint, [Symbol.asyncDispose]: () => held.disposeAsync() };
}
