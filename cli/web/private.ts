// What the app asks about a private space's traffic, invitations and devices.
import { RadialError } from "../../core/errors.ts";
import { page } from "../../core/operations/operation.ts";
import { cloneWarning } from "../../core/private/directory/clones.ts";
import { hasUnsent } from "../../core/private/endpoint/on-demand.ts";
import { invite, mintTicket } from "../../core/private/invite.ts";
import { revokeDevice } from "../../core/private/revoke.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { DISMISSALS } from "../../core/private/state.ts";
import { devicesOf } from "../../core/private/status.ts";
import { formatTicket } from "../../core/private/ticket.ts";
import type { Scope } from "../scope.ts";

const MINT_TIMEOUT_MS = 30_000;
const INVITATION_LIFETIME_MS = 3 * 86_400_000;

function spaceOf({ isPrivate, workspace, replica }: Scope): PrivateSpace {
  if (isPrivate) return PrivateSpace.open(workspace, replica.space);
  throw new RadialError("a public space has no tickets or devices; use `radial member add`");
}

export const PRIVATE_CALLS = {
  /** Why what is shown may be behind, or what is written may go nowhere. */
  freshness: page(() => ({}), (scope: Scope) => {
    using space = scope.isPrivate ? spaceOf(scope) : undefined;
    const dismissed = space?.state.get("dismissed");
    return {
      failures: scope.failures,
      partial: scope.partial,
      unsent: space && hasUnsent(space),
      dismissed: dismissed && DISMISSALS[dismissed],
      cloned: space && cloneWarning(space),
    };
  }),

  mintTicket: page(() => ({}), async (scope: Scope) => {
    using space = spaceOf(scope);
    const ticket = await mintTicket(space, undefined, AbortSignal.timeout(MINT_TIMEOUT_MS));
    return { ticket: formatTicket(ticket) };
  }),

  invite: page(
    ({ z }) => ({ kind: z.enum(["human", "agent"]), role: z.enum(["member", "admin"]) }),
    async (scope: Scope, { kind, role }) => {
      using space = spaceOf(scope);
      const terms = { by: scope.me(), kind, role, lifetimeMs: INVITATION_LIFETIME_MS };
      const ticket = await invite(space, terms, AbortSignal.timeout(MINT_TIMEOUT_MS));
      const expiresAt = new Date(ticket.invitation.expiresAt).toISOString();
      return { ticket: formatTicket(ticket), expiresAt };
    },
  ),

  devices: page(() => ({}), (scope: Scope) => {
    using space = spaceOf(scope);
    return devicesOf(space);
  }),

  revokeDevice: page(
    ({ z, text }) => ({ id: text, since: z.int().optional() }),
    async (scope: Scope, { id, since }) => {
      const { workspace, replica, me } = scope;
      return (await revokeDevice(workspace, [replica.space], id, { actors: [me()], since }))[0];
    },
  ),
};
