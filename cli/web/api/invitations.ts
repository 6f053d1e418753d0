import { RadialError } from "../../../core/errors.ts";
import { call } from "./call.ts";

const MINT_TIMEOUT_MS = 30_000;

export const INVITATION_CALLS = {
  /** `served` says whether anything on this machine will answer the invitee. */
  mintTicket: call({}, async ({ scope: { workspace, replica } }) => {
    const [{ mintTicket }, { PrivateSpace }, { formatTicket }, { isEndpointHeld }] = await Promise
      .all([
        import("../../../core/private/invite.ts"),
        import("../../../core/private/space.ts"),
        import("../../../core/private/ticket.ts"),
        import("../../../core/private/endpoint/identity.ts"),
      ]);
    if (!workspace.isPrivate(replica.space)) {
      throw new RadialError("a public space needs no ticket; have them run `radial space join`");
    }
    using space = PrivateSpace.open(workspace, replica.space);
    const ticket = await mintTicket(space, undefined, AbortSignal.timeout(MINT_TIMEOUT_MS));
    return { ticket: formatTicket(ticket), served: isEndpointHeld(workspace.directory) };
  }),
};
