import { RadialError } from "../errors.ts";
import { nameKey } from "../fold/rules.ts";
import type { Records, Ref } from "../records/types.ts";
import { pin, splitUri } from "../records/uri.ts";
import { labelSet, requiredPhrase } from "./fields.ts";
import { findGoal, findProject } from "./lookup.ts";
import { type ActionContext, indexOf, requireMember, supersede, writeOne } from "./write.ts";

export interface GoalInput {
  project: string;
  title: string;
  body?: string;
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
  return await writeOne(context, "goal", {
    project: findProject(index, input.project).uri,
    title: requiredPhrase(input.title, "title"),
    body: input.body ?? "",
    origin: input.origin && pin(input.origin),
  });
}

/** Rewrites the record in place. What is filed under a goal names it by URI, and so stays. */
export async function editGoal(
  context: ActionContext,
  input: { goal: string; title?: string; body?: string },
): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  const { uri, author, title, body } = findGoal(indexOf(context), input.goal);
  if (author !== context.actor.did) {
    throw new RadialError("only its author can edit a goal; ask them, or post a message on it");
  }
  const value = {
    ...context.bus.replica.record<"goal">(uri)!.value,
    title: requiredPhrase(input.title ?? title, "title"),
    body: input.body ?? body,
  };
  return await writeOne(context, "goal", value, { rkey: splitUri(uri).rkey, mode: "put" });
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
