import * as comments from "../../actions/comment.ts";
import * as spaces from "../../actions/space.ts";
import { RadialError } from "../../errors.ts";
import { goalNamed, recordNamed } from "../../names.ts";
import { fetchComment } from "../guest-comment.ts";
import { NOT_FOR_ASSISTANTS, write } from "../operation.ts";
import { readGoal } from "../resolve.ts";

export const postComment = write({
  summary: "Comments on a public goal as a guest, in the user's own repo.",
  input: ({ goal, markdown }) => ({ goal, body: markdown }),
  refs: ["goal"],
  notIn: { mcp: "it serves members" },
  run({ index, isPrivate, actor, publish }, { goal, body }) {
    const objection = isPrivate
      ? "a guest's comment is public and this space is private"
      : index.member(actor.did) && "you are a member of this space, not a guest";
    if (objection) throw new RadialError(`${objection}; use \`radial message post\``);
    const space = index.space().uri;
    return publish(comments.draftGuestComment({ space, goal: readGoal(index, goal).uri, body }));
  },
});

export const blessComment = write({
  summary: "Vouches for a guest's comment, which puts a copy in front of agents.",
  input: ({ goal, text }) => ({ goal, comment: text }),
  refs: ["goal"],
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: async (context, { goal, comment }) =>
    comments.blessComment(context, {
      comment: await fetchComment(context, comment),
      goal: goalNamed(context.index, goal),
    }),
});

export const retractBlessing = write({
  summary: "Withdraws a blessing.",
  input: ({ text }) => ({ blessing: text }),
  refs: ["blessing"],
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: (context, { blessing }) =>
    comments.retractBlessing(context, {
      blessing: recordNamed(context.index, "blessComment", blessing).uri,
    }),
});

export const setGuestComments = write({
  summary: "Says whether the web app invites comments from guests.",
  input: ({ z }) => ({ enabled: z.boolean() }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: spaces.setGuestComments,
});

export const setSite = write({
  summary: "Says where the hosted web app is that the space's links go to.",
  input: ({ optional }) => ({ url: optional }),
  notIn: { mcp: NOT_FOR_ASSISTANTS, web: "it is set once, by whoever publishes the site" },
  run: spaces.setSite,
});
