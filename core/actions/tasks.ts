// Approving a plan files one request for each of its tasks, in the approver's name.
import type { Write } from "../bus.ts";
import { TURNS_PER_REQUEST } from "../claims/turns.ts";
import { RadialError, UsageError } from "../errors.ts";
import { allowanceFor } from "../fold/allowance.ts";
import { isCalledOff, isUnsettled } from "../fold/rules.ts";
import type { ArtifactView, RequestView, StartWhen, Task } from "../fold/views.ts";
import { keyOf, orderTasks } from "../records/task-graph.ts";
import type { Ref } from "../records/types.ts";
import { pin, recordUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { findArtifact, findTarget } from "./lookup.ts";
import { draftRequest } from "./request.ts";
import { postReview, type ReviewInput } from "./review.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  placement,
  requireOwner,
  write,
} from "./write.ts";

export interface GraphInput {
  /** In place of those that the plan proposes. An empty list starts none. */
  tasks?: Task[];
  startWhen?: StartWhen;
  fixUp?: number;
}

export interface Started {
  /** `turns` is the most that they can take, with every fix-up, update and retry. */
  started?: { tasks: number; turns: number };
  /** Why the plan's own tasks were not started, if they were not. */
  obstacle?: string;
}

/** Posts a verdict. An approval and the tasks that it starts are written together or not at all. */
export async function reviewWithTasks(
  context: ActionContext,
  plan: ArtifactView,
  input: ReviewInput & GraphInput,
): Promise<Ref & Started> {
  const proposed = plan.tasksStarted ? [] : plan.tasks ?? [];
  const tasks = input.verdict === "approve" ? orderTasks(input.tasks ?? proposed) : [];
  if (tasks.length === 0) {
    if (input.tasks?.length || (input.startWhen ?? input.fixUp) !== undefined) {
      throw new UsageError(
        "--tasks-file, --start-when and --fix-up go with an approval that starts tasks; leave them out",
      );
    }
    return await postReview(context, input);
  }
  const obstacle = obstacleTo(context, plan, input.tasks !== undefined);
  if (obstacle && input.tasks) throw new RadialError(`no task can be started, since ${obstacle}`);
  if (obstacle) return { ...await postReview(context, input), obstacle };
  const { drafts, ...started } = await draftTasks(context, plan, tasks, input);
  const alongside = async (): Promise<Write[]> => [...drafts, ...await context.alongside?.() ?? []];
  return { ...await postReview({ ...context, alongside }, input), started };
}

/** Files again a goal's tasks that were called off, or those of them that `keys` name. */
export async function retryTasks(
  context: ActionContext,
  { goal, keys }: { goal: string; keys?: string[] },
): Promise<Ref & Started> {
  const index = indexOf(context);
  const last = findTarget(index, goal).requests.findLast(({ task }) => task);
  const plan = last && findArtifact(index, last.task!.plan);
  const latest = plan ? tasksOf(index, plan) : new Map<string, RequestView>();
  const off = [...latest].filter(([, request]) => isCalledOff(request)).map(([key]) => key);
  const wanted = keys?.map(keyOf) ?? off;
  const stray = wanted.find((key) => !off.includes(key));
  if (!plan || off.length === 0) {
    throw new RadialError(
      "none of its tasks was retracted, declined or held; see `radial goal show`",
    );
  }
  if (stray !== undefined) {
    throw new RadialError(
      `"${stray}" is no task that was called off; name one of ${off.join(", ")}`,
    );
  }
  const tasks = orderTasks([...latest].map(([key, { task, body, waitsOn = [] }]) => {
    const after = waitsOn.flatMap(({ request }) => index.request(request)?.task?.key ?? []);
    return { key, title: task!.title, body, after };
  })).filter(({ key }) => wanted.includes(key) || !off.includes(key));
  const { uri, startWhen } = latest.get(wanted[0])!;
  const fixUp = allowanceFor(index.target(goal)!, { uri }, "fixUp")?.turns ?? 0;
  const { drafts, ...started } = await draftTasks(context, plan, tasks, { startWhen, fixUp });
  return { ...await write(context, ...drafts), started };
}

/** A task that is there already is left as it is, unless it waits on one that is filed again. */
async function draftTasks(
  context: ActionContext,
  plan: ArtifactView,
  tasks: Task[],
  { startWhen, fixUp }: GraphInput,
): Promise<{ drafts: Write[]; tasks: number; turns: number }> {
  const index = indexOf(context);
  const started = { drafts: [] as Write[], tasks: 0, turns: 0 };
  const latest = tasksOf(index, plan);
  const earlier = new Map([...latest].filter(([, request]) => !isCalledOff(request)));
  const filed = new Map<string, string>();
  for (const { key, title, body, after = [] } of tasks) {
    const old = earlier.get(key);
    if (old && !(old.state === "waiting" && after.some((it) => filed.has(it)))) continue;
    if (old) {
      requireOwner(index, context.actor, old.author, `file the task ${key} again`);
      const retraction = { ...placement(index, plan.target), request: old.uri, createdAt: now() };
      started.drafts.push(draft("retractRequest", retraction));
    }
    const request = await draftRequest(context, {
      ...{ target: plan.target, type: "implementation", basedOn: [plan], body, startWhen, fixUp },
      task: {
        plan: pin(plan),
        key,
        title,
        retry: latest.has(key) ? (latest.get(key)!.task!.retry ?? 0) + 1 : undefined,
      },
      alongside: after.map((it) => {
        const uri = filed.get(it) ?? earlier.get(it)?.uri;
        if (uri) return uri;
        throw new RadialError(`the task ${key} follows ${it}, which was called off; name that too`);
      }),
    });
    filed.set(key, recordUri(context.actor.did, "artifactRequest", request.rkey));
    const { fixUps = 0, updates = 0 } = request.value.allowance ?? {};
    started.drafts.push(request);
    started.tasks++;
    started.turns += (1 + fixUps + updates) * TURNS_PER_REQUEST;
  }
  return started;
}

/** By key, the latest request that counts for each task of any version of the plan. */
function tasksOf(index: SpaceIndex, plan: ArtifactView): Map<string, RequestView> {
  const requests = findTarget(index, plan.target).requests.filter(({ task, supersededBy }) =>
    task && !supersededBy && index.artifact(task.plan.uri)?.unit === plan.unit
  ).sort((a, b) => (a.task!.retry ?? 0) - (b.task!.retry ?? 0));
  return new Map(requests.map((request) => [request.task!.key, request]));
}

function obstacleTo(
  context: ActionContext,
  plan: ArtifactView,
  edited: boolean,
): string | undefined {
  const index = indexOf(context);
  const { did } = context.actor;
  const verdicts = new Map(plan.reviews.filter((it) => it.human).map((it) => [it.author, it]));
  verdicts.delete(did);
  const whole = findTarget(index, plan.target).requests.find((request) =>
    request.producesCode && !request.task && isUnsettled(request) &&
    request.waitsOn?.some((it) => index.request(it.request)?.unit === plan.unit)
  );
  return [
    index.member(did)?.kind !== "human" && "only a person's approval starts work",
    !plan.goal && "tasks belong to a goal, and this belongs to a project",
    plan.commit !== undefined && "it is code, and tasks follow from a plan",
    plan.ended && "its goal has ended",
    !plan.head && "it is not the latest version",
    [...verdicts.values()].some(({ verdict }) => verdict === "request_changes") &&
    "someone else still requests changes to it",
    whole && !edited && `request ${whole.id} already waits to implement all of it`,
  ].find(Boolean) || undefined;
}
