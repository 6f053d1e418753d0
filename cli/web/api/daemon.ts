// The daemon on this machine, through its control socket. A read is null when none runs.
import { z } from "zod";
import { ControlClient, NoDaemonError } from "../../../core/control/client.ts";
import type { TurnView } from "../../../core/control/types.ts";
import { shortId } from "../../../core/records/id.ts";
import type { Session } from "../session.ts";
import { call, text } from "./call.ts";

const MAX_TURNS = 1000;
const MAX_DAYS = 366;

export interface TurnRow extends TurnView {
  spaceId: string;
  requestId: string;
  resultId?: string;
}

export function daemonOf({ scope }: Session): ControlClient {
  return new ControlClient(scope.workspace.directory);
}

export async function ifRunning<T>(asking: Promise<T>): Promise<T | null> {
  try {
    return await asking;
  } catch (error) {
    if (error instanceof NoDaemonError) return null;
    throw error;
  }
}

function turnRow(turn: TurnView): TurnRow {
  return {
    ...turn,
    spaceId: shortId(turn.space),
    requestId: shortId(turn.request.uri),
    resultId: turn.result && shortId(turn.result.uri),
  };
}

export const DAEMON_CALLS = {
  daemon: call({}, (session) => ifRunning(daemonOf(session).status())),

  turns: call(
    { request: text.optional(), limit: z.int().min(1).max(MAX_TURNS) },
    async (session, filter) =>
      (await ifRunning(daemonOf(session).turns(filter)))?.map(turnRow) ?? null,
  ),

  turn: call({ id: z.int() }, async (session, { id }) => {
    const turns = await daemonOf(session).turns({ limit: MAX_TURNS });
    const turn = turns.find((each) => each.id === id);
    return turn ? turnRow(turn) : null;
  }),

  usage: call(
    { days: z.int().min(1).max(MAX_DAYS) },
    (session, { days }) => ifRunning(daemonOf(session).usage(days)),
  ),

  cancelTurn: call({ id: z.int() }, (session, { id }) => daemonOf(session).cancel(String(id))),
  retryTurn: call({ id: z.int() }, (session, { id }) => daemonOf(session).retry(String(id))),
};
