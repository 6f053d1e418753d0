// Reads a page of a turn's log from the member's machine that runs it. Only the process that holds
// the endpoint can ask, so the reader leaves its question in the replica, and takes the answer out.
import { setTimeout as sleep } from "node:timers/promises";
import type { LogQuery, RequestLog } from "../../control/types.ts";
import { messageOf, RadialError, UnavailableError } from "../../errors.ts";
import { isRecent } from "../../recent.ts";
import type { Carriage, PrivateSpace } from "../space.ts";
import type { LogAsk } from "../state.ts";
import { wakeEndpoint } from "../wake.ts";

const WAIT_MS = 20_000;
const POLL_MS = 25;

export async function askForLog(
  space: PrivateSpace,
  standIn: { endpoint(): Promise<{ carry(uri: string): Carriage } | undefined> },
  agent: string,
  query: LogQuery,
  signal?: AbortSignal,
): Promise<RequestLog> {
  const ask: LogAsk = { id: crypto.randomUUID(), at: Date.now(), agent, query };
  const answer = async (): Promise<Pick<LogAsk, "page" | "failure">> => {
    for (let posted = false; isRecent(ask.at, WAIT_MS); posted = true) {
      const carriage = space.carriage ?? (await standIn.endpoint())?.carry(space.uri);
      if (carriage) return { page: await carriage.readLog(agent, query) };
      if (!posted) {
        change(space, (asks) => [...asks, ask]);
        wakeEndpoint(space.home.directory);
      }
      await sleep(POLL_MS, undefined, { signal });
      const held = space.state.get("logAsks")?.find(({ id }) => id === ask.id);
      if (held?.answered) return held;
    }
    return { failure: "the machine that runs it did not answer in time; try again" };
  };
  const { page, failure } = await answer().finally(() => {
    if (space.state.get("logAsks")) change(space, (asks) => asks.filter(({ id }) => id !== ask.id));
  });
  if (page) return page;
  throw failure ? new UnavailableError(failure) : new RadialError(
    "the machine that runs it no longer shares that log; ask its operator about `run.shareLogs`",
  );
}

/** Answers what other processes here have asked. */
export function answerLogAsks(space: PrivateSpace, carriage: Carriage): Promise<unknown> {
  const fresh = space.state.get("logAsks")?.filter(({ taken }) => !taken) ?? [];
  return Promise.all(fresh.map(async ({ id, agent, query }) => {
    const note = (fields: Partial<LogAsk>): void =>
      change(space, (asks) => asks.map((ask) => ask.id === id ? { ...ask, ...fields } : ask));
    note({ taken: true });
    const answer = await carriage.readLog(agent, query)
      .then((page) => ({ page }), (error) => ({ failure: messageOf(error) }));
    note({ ...answer, answered: true });
  }));
}

/** It also drops what a reader that was killed has left. */
function change({ state, replica }: PrivateSpace, next: (asks: LogAsk[]) => LogAsk[]): void {
  replica.db.transaction(() => {
    const asks = next(state.get("logAsks") ?? []).filter(({ at }) => isRecent(at, WAIT_MS));
    if (asks.length > 0) state.set("logAsks", asks);
    else state.remove("logAsks");
  });
}
