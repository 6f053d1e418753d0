import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../abortable.ts";
import type { Relays } from "../relays.ts";
import type { PrivateSpace } from "../space.ts";
import type { Round } from "../state.ts";
import { wakeEndpoint } from "../wake.ts";
import { isServed } from "./identity.ts";
import { StandIn } from "./stand-in.ts";

const ANSWER_POLL_MS = 10;

export interface ExchangeOptions {
  relays?: Relays;
  /** Tries every peer to the end. Otherwise it returns soon after the first is in step. */
  all?: boolean;
}

/** One round with a space's peers: by whoever holds the endpoint, or here if nobody does. */
export async function exchangeOnce(
  space: PrivateSpace,
  { relays, all = false }: ExchangeOptions,
  signal: AbortSignal,
): Promise<Round> {
  const { home, state, replica } = space;
  await using standIn = StandIn.use(home);
  let asked: number | undefined;
  while (asked === undefined || (state.get("answered") ?? 0) < asked) {
    const carrier = (await standIn.endpoint(relays))?.carry(space.uri);
    if (carrier) {
      try {
        return await abortable(all ? carrier.round(true) : carrier.catchUp(), signal);
      } catch (error) {
        // A daemon that has taken the endpoint over can be asked instead.
        if (signal.aborted || !isServed(home.directory)) throw error;
      }
    }
    asked ??= replica.db.transaction(() => {
      const count = state.update("asked", (count = 0) => count + 1);
      if (all) state.set("askedForAll", count);
      replica.db.afterCommit(() => wakeEndpoint(home.directory));
      return count;
    });
    await sleep(ANSWER_POLL_MS, undefined, { signal });
  }
  return state.get("round")!;
}
