import type { Write } from "../bus.ts";
import { nameKey } from "../fold/rules.ts";
import type { GoalView } from "../fold/views.ts";
import type { Records, Ref } from "../records/types.ts";
import { pin, recordUri, splitUri } from "../records/uri.ts";
import { labelSet, requiredPhrase } from "./fields.ts";
import { findGoal, findProject } from "./lookup.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  requireMember,
  requireOwner,
  supersede,
  write,
  writeOne,
} from "./write.ts";

export interface GoalInput {
  project: string;
  title: string;
  body?: string;
  labels?: string[];
  /** A foreign record that the caller has seen at exactly this version. */
  origin?: Ref;
}

export interface LabelInput {
  goal: string;
  /** The whole set, before `add` and `remove` apply. The current one, if absent. */
  set?: string[];
  add?: string[];
  remove?: string[];
}

type Disposition = Records["closeGoal"]["disposition"];

export async function createGoal(context: ActionContext, input: GoalInput): Promise<Ref> {
  const index = indexOf(context);
  requireMember(index, context.actor);
  const common = { space: context.bus.replica.space, createdAt: now() };
  const record = draft("goal", {
    ...common,
    project: findProject(index, input.project).uri,
    title: requiredPhrase(input.title, "title"),
    body: input.body ?? "",
    origin: input.origin && pin(input.origin),
  });
  const labels = labelSet(input.labels ?? []);
  if (labels.length === 0) return await write(context, record);
  const goal = recordUri(context.actor.did, "goal", record.rkey);
  return await write(context, record, draft("labelGoal", { ...common, goal, labels }));
}

/** Returns the goal's own ref, whoever edits it. */
export async function editGoal(
  context: ActionContext,
  input: { goal: string; title?: string; body?: string },
): Promise<Ref> {
  const index = indexOf(context);
  const { kind } = requireMember(index, context.actor);
  const goal = findGoal(index, input.goal);
  if (!goal.issue || kind === "agent") {
    requireOwner(index, context.actor, goal.author, "edit a goal");
  }
  const title = input.title === undefined ? undefined : requiredPhrase(input.title, "title");
  const written = await write(context, draftEdit(context, goal, { title, body: input.body }));
  return written.uri === goal.uri ? written : pin(goal);
}

/** Its author rewrites the record in place. What is filed under a goal names it by URI, and so stays. */
export function draftEdit(
  context: ActionContext,
  goal: GoalView,
  change: Pick<Records["editGoal"], "title" | "body" | "issue">,
): Write {
  const { replica } = context.bus;
  if (goal.issue || goal.author !== context.actor.did) {
    const createdAt = supersede(context, goal.uri, "editGoal");
    const place = { space: replica.space, goal: goal.uri, over: pin(goal) };
    return draft("editGoal", { ...place, ...change, createdAt });
  }
  const { title = goal.title, body = goal.body } = change;
  const held = replica.record<"goal">(goal.uri)!.value;
  const reworded = title !== held.title || body !== held.body;
  // With the same words, it must still be a new version, or others' edits would go on counting.
  const editedAt = reworded || goal.edit ? now(held.editedAt) : held.editedAt;
  const value = { ...held, title, body, editedAt };
  return draft("goal", value, { rkey: splitUri(goal.uri).rkey, mode: "put" });
}

export function closeGoal(
  context: ActionContext,
  { goal, disposition = "completed" }: { goal: string; disposition?: Disposition },
): Promise<Ref> {
  return setClosed(context, goal, true, disposition);
}

export function reopenGoal(context: ActionContext, { goal }: { goal: string }): Promise<Ref> {
  return setClosed(context, goal, false);
}

async function setClosed(
  context: ActionContext,
  goal: string,
  closed: boolean,
  disposition?: Disposition,
): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  findGoal(indexOf(context), goal);
  const createdAt = supersede(context, goal, "closeGoal");
  return await writeOne(context, "closeGoal", { goal, closed, disposition, createdAt });
}

export async function labelGoal(context: ActionContext, input: LabelInput): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  const { uri: goal, labels: current } = findGoal(indexOf(context), input.goal);
  const removed = new Set(input.remove?.map(nameKey));
  const labels = labelSet([...input.set ?? current, ...input.add ?? []])
    .filter((label) => !removed.has(nameKey(label)));
  const createdAt = supersede(context, goal, "labelGoal");
  return await writeOne(context, "labelGoal", { goal, labels, createdAt });
}
