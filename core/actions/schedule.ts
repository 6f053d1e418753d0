import { checkTiming } from "../cron.ts";
import { RadialError, UsageError } from "../errors.ts";
import { MAX_RUNS } from "../fold/schedules.ts";
import type { Choice } from "../fold/views.ts";
import type { Ref } from "../records/types.ts";
import { pin, recordUri } from "../records/uri.ts";
import { titleFrom } from "../text/title.ts";
import { chooseBase } from "./base.ts";
import { choose } from "./choice.ts";
import { requiredPhrase } from "./fields.ts";
import { withFixUps } from "./fix-ups.ts";
import { findTarget } from "./lookup.ts";
import { checkFit } from "./request.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  placement,
  requireMember,
  write,
} from "./write.ts";

export interface ScheduleInput {
  /** A goal or a project. Under a project, a type that belongs to goals gets a new goal. */
  target: string;
  type: string;
  cron: string;
  timezone?: string;
  runs?: number;
  /** Of the new goal. The body's first line, if absent. */
  title?: string;
  body?: string;
  assignee?: string;
  base?: string;
  choice?: Choice;
  fixUp?: number;
}

/** Signing the same schedule again finds the first, so that nothing runs twice over. */
export async function createSchedule(context: ActionContext, input: ScheduleInput): Promise<Ref> {
  const index = indexOf(context);
  const { actor } = context;
  const { type, assignee, runs = MAX_RUNS } = input;
  const body = input.body?.trim() ? input.body : undefined;
  const timing = checkTiming(input);
  if (requireMember(index, actor).kind !== "human") {
    throw new RadialError("only a person can sign a schedule; use a human's profile");
  }
  if (type === "review") throw new UsageError("a review needs a subject; schedule another type");
  if (runs > MAX_RUNS) throw new UsageError(`${runs} runs are too many; allow at most ${MAX_RUNS}`);
  if (assignee !== undefined && index.member(assignee)?.kind !== "agent") {
    throw new RadialError(`${assignee} is not an agent of this space; see \`radial agent list\``);
  }
  const target = findTarget(index, input.target);
  const needsGoal = !target.goal && index.type(type)?.scope === "goal";
  if (!needsGoal) checkFit(index, type, target);
  if (!needsGoal && input.title !== undefined) {
    throw new UsageError("this schedule needs no new goal, so it has no title; leave that out");
  }
  if (!body && (type === "answer" || needsGoal && input.title === undefined)) {
    throw new UsageError("say what each run should do; give --body");
  }
  const title = needsGoal && requiredPhrase(input.title ?? titleFrom(body!), "title");
  // No daemon of the first release sees a run, so none needs to be kept away by an assignee.
  const { profile, model, effort } = choose(index.space().agents, {
    ...input.choice,
    type,
    assignee,
  });
  const { base } = await chooseBase(context, { named: input.base, type, target, basedOn: [] });
  const terms = {
    ...{ type, assignee, profile, model, effort, base, body, ...timing, runs },
    allowance: withFixUps(index, target.project, input),
    folder: await context.localFolder?.(index.project(target.project)!.gitUrl),
  };

  const same = index.schedules().find((other) =>
    other.author === actor.did && ["active", "busy"].includes(other.state) &&
    (title
      ? other.project === target.uri && other.title === title
      : other.allowance.target === target.uri) &&
    Object.entries(terms).every(([field, value]) =>
      JSON.stringify(value) ===
        JSON.stringify(Reflect.get(context.bus.replica.record(other.uri)!.value, field))
    )
  );
  if (same) return pin(same);
  const dated = { space: index.space().uri, createdAt: now() };
  const goal = title && draft("goal", { ...dated, project: target.uri, title, body: "" });
  const under = goal ? recordUri(actor.did, "goal", goal.rkey) : target.uri;
  const schedule = draft("schedule", { ...dated, ...placement(index, under), ...terms });
  return await write(context, schedule, ...goal ? [goal] : []);
}
