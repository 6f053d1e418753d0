import * as members from "../../actions/member.ts";
import { nameMember } from "../../actions/name.ts";
import { UnavailableError } from "../../errors.ts";
import { NOT_FOR_ASSISTANTS, write } from "../operation.ts";
import { didOf } from "../resolve.ts";

export const addMember = write({
  summary: "Grants membership to a handle or DID.",
  input: ({ z, text }) => ({
    actor: text,
    kind: z.enum(["human", "agent"]),
    role: z.enum(["member", "admin"]),
  }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  async run(context, { actor, kind, role }) {
    const did = await didOf(context, actor);
    // Every reader of a public space would poll a mistyped DID for good, so it must exist. One
    // that is only out of reach may be granted.
    if (!context.isPrivate) {
      await context.identities.document(did).catch((error) => {
        if (!(error instanceof UnavailableError)) throw error;
      });
    }
    return { ...await members.addMember(context, { did, kind, role }), did };
  },
});

export const renameMember = write({
  summary: "Sets what a private space calls a member who has no handle.",
  input: ({ text, optional }) => ({ name: text, actor: optional }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: async (context, { name, actor = "@me" }) =>
    await nameMember(context, { did: await didOf(context, actor), name }),
});

export const removeMember = write({
  summary: "Revokes a member's grants, and drops what they wrote unless others' work stands on it.",
  input: ({ text }) => ({ actor: text }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  async run(context, { actor }) {
    const removed = await members.removeMember(context, { did: await didOf(context, actor) });
    return { ...removed.refs.at(-1)!, ...removed };
  },
});

export const retireMember = write({
  summary: "Revokes a member's grants, and keeps all that they have written as it is now.",
  input: ({ text }) => ({ actor: text }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  async run(context, { actor }) {
    const did = await didOf(context, actor);
    if (did !== context.actor.did && context.bus.unread().includes(did)) {
      throw new UnavailableError(
        `what ${
          context.nameOf(did)
        } wrote has not been read here, so it cannot be kept; try again later`,
      );
    }
    const retired = await members.retireMember(context, { did });
    return { ...retired.refs.at(-1)!, ...retired };
  },
});
