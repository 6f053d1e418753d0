import { setTimeout as sleep } from "node:timers/promises";
import { createGoal } from "../../core/actions/goal.ts";
import { createRequest, type RequestInput } from "../../core/actions/request.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import type { Ref } from "../../core/records/types.ts";
import { until } from "../../rig/until.ts";
import type { PlannedRequest } from "./plan.ts";
import type { Stage } from "./stage.ts";

/** Files each request at its time, on a goal of its own. */
export async function fileAll(stage: Stage, requests: PlannedRequest[]): Promise<void> {
  await Promise.all(requests.map(async (planned, n) => {
    await sleep(planned.atMs);
    const { bus, actor, project } = stage.spaces[planned.space];
    const author = { bus, actor: planned.space === "public" && n % 2 ? stage.colleague : actor };
    const goal = await persist(stage, () => createGoal(author, { project, title: `Goal ${n}` }));
    const assignee = planned.assignee === undefined
      ? undefined
      : stage.sites[planned.assignee].operator.did;
    await file(stage, author, { target: goal.uri, type: planned.type, assignee }, planned);
  }));
}

export async function file(
  stage: Stage,
  author: ActionContext,
  input: RequestInput,
  { conduct, workMs }: Pick<PlannedRequest, "conduct" | "workMs">,
): Promise<Ref> {
  const body = `drill: ${conduct} ${workMs / 1000}`;
  const request = await persist(stage, () => createRequest(author, { ...input, body }));
  stage.conducts.set(request.uri, conduct);
  return request;
}

/** Tries a write until it is acknowledged, as a person would while their PDS is down. */
async function persist({ acknowledged }: Stage, write: () => Promise<Ref>): Promise<Ref> {
  const ref = await until(write, { what: "a write to be acknowledged" });
  acknowledged.push(ref);
  return ref;
}
