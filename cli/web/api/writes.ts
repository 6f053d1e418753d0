import { z } from "zod";
import { postArtifact } from "../../../core/actions/artifact.ts";
import { blessComment, retractBlessing } from "../../../core/actions/comment.ts";
import * as goals from "../../../core/actions/goal.ts";
import { addMember, removeMember } from "../../../core/actions/member.ts";
import { postMessage } from "../../../core/actions/message.ts";
import { createProject, editProject } from "../../../core/actions/project.ts";
import * as requests from "../../../core/actions/request.ts";
import { postReview } from "../../../core/actions/review.ts";
import { setGuestComments } from "../../../core/actions/space.ts";
import { deleteView, saveView } from "../../../core/actions/view.ts";
import type { ActionContext } from "../../../core/actions/write.ts";
import { shortId } from "../../../core/records/id.ts";
import type { Ref } from "../../../core/records/types.ts";
import { fetchComment } from "../../operations/guests.ts";
import { findGrantee } from "../../operations/members.ts";
import { type Call, call, goalState, locator, text, texts } from "./call.ts";

/** An action as a call, which answers with the id of what it wrote. */
function action<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (context: ActionContext, input: z.output<z.ZodObject<Shape>>) => Promise<Ref>,
): Call<z.input<z.ZodObject<Shape>>, Ref & { id: string }> {
  return call(shape, async (session, input) => {
    const { uri, cid } = await run(await session.writer(), input);
    return { uri, cid, id: shortId(uri) };
  });
}

const optional = text.optional();

const finding = z.object({
  severity: z.enum(["info", "warning", "error"]),
  body: text,
  path: optional,
  line: z.number().optional(),
});

const projectSettings = {
  name: text,
  gitUrl: text,
  defaultBranch: optional,
  setup: optional,
  checks: z.array(z.object({ name: text, command: text })).optional(),
  autoReview: texts.optional(),
};

export const WRITES = {
  createGoal: action({ project: text, title: text, body: optional }, goals.createGoal),
  closeGoal: action(
    { goal: text, disposition: z.enum(["completed", "abandoned", "duplicate"]) },
    goals.closeGoal,
  ),
  reopenGoal: action({ goal: text }, goals.reopenGoal),
  labelGoal: action(
    { goal: text, add: texts.optional(), remove: texts.optional() },
    goals.labelGoal,
  ),
  saveView: action({ name: text, labels: texts, state: goalState, project: optional }, saveView),
  deleteView: action({ name: text }, deleteView),

  createRequest: action({
    target: text,
    type: text,
    assignee: optional,
    basedOn: z.array(locator).optional(),
    subject: locator.optional(),
    after: optional,
    body: optional,
  }, requests.createRequest),
  reviseArtifact: action(
    { artifact: locator, assignee: optional, body: optional },
    requests.reviseArtifact,
  ),
  retractRequest: action({ request: text }, requests.retractRequest),
  postArtifact: action(
    { request: locator, title: text, body: text, branch: optional, commit: optional, pr: optional },
    postArtifact,
  ),
  postReview: action({
    subject: locator,
    verdict: z.enum(["approve", "request_changes"]),
    body: optional,
    findings: z.array(finding).optional(),
  }, postReview),
  postMessage: action({
    target: optional,
    body: text,
    parent: locator.optional(),
    artifact: locator.optional(),
    mentions: texts.optional(),
    re: locator.optional(),
    answers: locator.optional(),
    declined: z.boolean().optional(),
  }, postMessage),

  blessComment: action(
    { goal: text, comment: text },
    async (context, { goal, comment }) =>
      blessComment(context, { goal, comment: await fetchComment(comment) }),
  ),
  retractBlessing: action({ blessing: text }, retractBlessing),
  setGuestComments: action({ enabled: z.boolean() }, setGuestComments),

  createProject: action(projectSettings, createProject),
  editProject: action(
    { project: text, ...z.object(projectSettings).partial().shape },
    editProject,
  ),

  addMember: call(
    { actor: text, kind: z.enum(["human", "agent"]), role: z.enum(["member", "admin"]) },
    async (session, { actor, ...grant }) => {
      const did = await findGrantee(session.scope, actor);
      await addMember(await session.writer(), { did, ...grant });
      return { did };
    },
  ),
  removeMember: call({ did: text }, async (session, input) => {
    const { alsoRemoved } = await removeMember(await session.writer(), input);
    return { alsoRemoved: alsoRemoved.map((did) => session.nameOf(did)) };
  }),
};
