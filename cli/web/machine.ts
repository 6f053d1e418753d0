// What the app asks about this machine and not about a space. A read of the daemon is null when
// none runs.
import { ControlClient, NoDaemonError } from "../../core/control/client.ts";
import type { TurnView } from "../../core/control/types.ts";
import { page } from "../../core/operations/operation.ts";
import { shortId } from "../../core/records/id.ts";
import { listSpaces, type Scope } from "../scope.ts";
import { PRIVATE_CALLS } from "./private.ts";
import { mergeArtifact } from "./merge.ts";

const MAX_TURNS = 1000;
const MAX_DAYS = 366;

export interface TurnRow extends TurnView {
  spaceId: string;
  requestId: string;
  resultId?: string;
}

export function daemonOf({ workspace }: Scope): ControlClient {
  return new ControlClient(workspace.directory);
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

export const MACHINE_CALLS = {
  ...PRIVATE_CALLS,

  spaces: page(() => ({}), listSpaces),

  mergeArtifact,

  daemon: page(() => ({}), (scope: Scope) => ifRunning(daemonOf(scope).status())),

  turns: page(
    ({ z, optional }) => ({ request: optional, limit: z.int().min(1).max(MAX_TURNS) }),
    async (scope: Scope, filter) =>
      (await ifRunning(daemonOf(scope).turns(filter)))?.map(turnRow) ?? null,
  ),

  turn: page(({ z }) => ({ id: z.int() }), async (scope: Scope, { id }) => {
    const turn = (await daemonOf(scope).turns({ limit: MAX_TURNS })).find((it) => it.id === id);
    return turn ? turnRow(turn) : null;
  }),

  usage: page(
    ({ z }) => ({ days: z.int().min(1).max(MAX_DAYS) }),
    (scope: Scope, { days }) => ifRunning(daemonOf(scope).usage(days)),
  ),

  cancelTurn: page(
    ({ z }) => ({ id: z.int() }),
    (scope: Scope, { id }) => daemonOf(scope).cancel(String(id)),
  ),
  retryTurn: page(
    ({ z }) => ({ id: z.int() }),
    (scope: Scope, { id }) => daemonOf(scope).retry(String(id)),
  ),
};
