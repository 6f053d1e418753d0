import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../abortable.ts";
import { tryLock } from "../../lock.ts";
import type { PrivateSpace } from "../space.ts";
import type { Round } from "../state.ts";
import { wakeEndpoint } from "../wake.ts";
import type { EndpointOptions } from "./endpoint.ts";
import { endpointLockPath } from "./identity.ts";

const ANSWER_POLL_MS = 25;

/** One round with a space's peers: by whoever holds the endpoint, or here if nobody does. */
export async function exchangeOnce(
  space: PrivateSpace,
  options: EndpointOptions,
  signal: AbortSignal,
): Promise<Round> {
  const { home, state } = space;
  let asked: number | undefined;
  while (asked === undefined || (state.get("answered") ?? 0) < asked) {
    using lock = tryLock(endpointLockPath(home.directory));
    if (lock) {
      const { Endpoint } = await import("./endpoint.ts");
      await using endpoint = await Endpoint.open(home, options);
      return await abortable(endpoint.carry(space.uri).round(true), signal);
    }
    if (asked === undefined) {
      asked = state.update("asked", (count = 0) => count + 1);
      wakeEndpoint(home.directory);
    }
    await sleep(ANSWER_POLL_MS, undefined, { signal });
  }
  return state.get("round")!;
}
