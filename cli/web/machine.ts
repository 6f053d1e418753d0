// What the app asks about this machine and not about a space. A read of the daemon is null when
// none runs.
import { ControlClient, NoDaemonError } from "../../core/control/client.ts";
import type { TurnView } from "../../core/control/types.ts";
import { RadialError } from "../../core/errors.ts";
import { page } from "../../core/operations/operation.ts";
import { shortId } from "../../core/records/id.ts";
import { listSpaces, type Scope } from "../scope.ts";

const MAX_TURNS = 1000;
const MAX_DAYS = 366;
const MINT_TIMEOUT_MS = 30_000;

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

async function isServed({ workspace }: Scope): Promise<boolean> {
  const { isEndpointHeld } = await import("../../core/private/endpoint/identity.ts");
  return isEndpointHeld(workspace.directory);
}

export const MACHINE_CALLS = {
  spaces: page(() => ({}), listSpaces),

  /** Why what is shown may be behind. Only a daemon or `radial private` carries a private space. */
  freshness: page(() => ({}), async (scope: Scope) => {
    const local = new Set(scope.workspace.profiles.list().map(({ did }) => did));
    const shared = scope.index.space().members.some(({ did }) => !local.has(did));
    return {
      failures: scope.failures,
      stranded: scope.isPrivate && shared && !await isServed(scope),
    };
  }),

  /** `served` says whether anything on this machine will answer the invitee. */
  mintTicket: page(() => ({}), async (scope: Scope) => {
    if (!scope.isPrivate) {
      throw new RadialError("a public space needs no ticket; have them run `radial space join`");
    }
    const { mintTicket } = await import("../../core/private/invite.ts");
    const { PrivateSpace } = await import("../../core/private/space.ts");
    const { formatTicket } = await import("../../core/private/ticket.ts");
    using space = PrivateSpace.open(scope.workspace, scope.replica.space);
    const ticket = await mintTicket(space, undefined, AbortSignal.timeout(MINT_TIMEOUT_MS));
    return { ticket: formatTicket(ticket), served: await isServed(scope) };
  }),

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
