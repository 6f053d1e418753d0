import { RadialError } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { waitForLock } from "../../lock.ts";
import { Endpoint, type EndpointOptions } from "./endpoint.ts";
import { endpointLockPath } from "./identity.ts";

/** Long enough for another process's one exchange with a peer that is off. */
const LOCK_WAIT_MS = 30_000;

/** Takes the endpoint, and carries every private space of the data directory until disposed of. */
export async function serveSpaces(
  home: Home,
  options: Omit<EndpointOptions, "serving">,
): Promise<AsyncDisposable & { endpoint: Endpoint }> {
  const lock = await waitForLock(
    endpointLockPath(home.directory),
    AbortSignal.timeout(LOCK_WAIT_MS),
  )
    .catch((cause) => {
      throw new RadialError(
        `another process carries the private spaces of ${home.directory}; ` +
          "stop that `radiald` or `radial private serve` first",
        { cause },
      );
    });
  const endpoint = await Endpoint.open(home, { ...options, serving: true });
  endpoint.serveAll();
  return {
    endpoint,
    async [Symbol.asyncDispose](): Promise<void> {
      using _lock = lock;
      await endpoint[Symbol.asyncDispose]();
    },
  };
}
