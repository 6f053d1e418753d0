// A goal's requests that follow one another, each with where it stands now.
import { runningClaim } from "../claims/running.ts";
import { isCalledOff, isUnsettled } from "../fold/rules.ts";
import { checksState, mergeState, NOT_MOVED } from "../fold/standing.ts";
import { headOf } from "../fold/units.ts";
import type { ArtifactView, RequestView, TargetView } from "../fold/views.ts";
import { clip, firstLine } from "../text/terminal.ts";
import { delayOf } from "./delay.ts";
import type { Context } from "./operation.ts";

const TITLE_LENGTH = 100;
/** A daemon moves a stack within this long. */
const UPDATE_MS = 60_000;

export type TaskState =
  | "waiting"
  | "blocked"
  | "queued"
  | "running"
  | "question"
  | "checking"
  | "failed"
  | "conflicts"
  | "updating"
  | "review"
  | "changes requested"
  | "approved"
  | "merged"
  | "done"
  | "closed"
  | "called off";

export interface GraphNode {
  /** Its first request's. */
  id: string;
  /** What the plan calls it. */
  key?: string;
  title: string;
  /** The ids of the nodes that it follows. */
  after: string[];
  state: TaskState;
  /** Why it is not moving. */
  note?: string;
  /** Who is working on it. */
  agent?: string;
  /** The id of its latest version. */
  artifact?: string;
  /** Of all its turns that have ended. */
  costMicroUsd: number;
  turns: number;
  unpriced: number;
  /** The title of its goal, if that is another one. */
  elsewhere?: string;
}

/** Nothing more is to come of it, and it has nothing to merge. */
export function isOver({ state }: GraphNode): boolean {
  return state === "merged" || state === "done" || state === "closed" || state === "called off";
}

type Reader = Pick<Context, "index" | "nameOf">;

/** Each node comes after those that it follows. Empty unless the goal has a task or a stack. */
export function graphOf(reader: Reader, target: TargetView): GraphNode[] {
  const counted = target.requests.filter(({ supersededBy }) => !supersededBy);
  const lastCopy = new Map(counted.map((request) => [request.task?.key, request]));
  const replaced = (request: RequestView): boolean =>
    request.task !== undefined && isCalledOff(request) &&
    lastCopy.get(request.task.key) !== request;
  const nodes: GraphNode[] = [];
  const seen = new Set<string>();
  const add = (request: RequestView): void => {
    if (seen.has(request.uri)) return;
    seen.add(request.uri);
    const here = request.target === target.uri;
    const before = (here && request.waitsOn || [])
      .flatMap((it) => reader.index.request(it.request) ?? []);
    before.forEach(add);
    const elsewhere = here ? undefined : request.targetTitle;
    nodes.push({ ...nodeOf(reader, request), after: before.map(({ id }) => id), elsewhere });
  };
  for (const request of counted) {
    const linked = request.task ?? (request.guarded && request.waitsOn);
    if (linked && !replaced(request)) add(request);
  }
  return nodes;
}

function nodeOf(reader: Reader, first: RequestView): Omit<GraphNode, "after"> {
  const { index } = reader;
  const unit = first.result && index.unit(first.result.uri);
  const head = unit && headOf(unit);
  const requests = index.target(first.target)!.requests.filter(({ unit }) => unit === first.unit);
  const sum = (part: "costMicroUsd" | "turns" | "unpriced"): number =>
    requests.reduce((total, { spend }) => total + (spend?.[part] ?? 0), 0);
  const current = requests.find(isUnsettled) ?? (head ? undefined : first);
  const agent = current && runningClaim(current, index.space().agents, Date.now())?.author;
  const delay = current && delayOf(reader, current);
  let state: TaskState = "queued";
  if (!current) state = stateOf(head!);
  else if (isCalledOff(current)) state = "called off";
  else if (agent) state = "running";
  else if (current.state === "parked") state = "question";
  else if (delay?.attention) state = "blocked";
  else if (current.state === "waiting") state = "waiting";
  const overdue = state === "updating" &&
    Date.now() > Date.parse(index.target(first.target)!.goal?.updatedAt ?? "") + UPDATE_MS;
  const text = clip(firstLine(first.body), TITLE_LENGTH);
  return {
    id: first.id,
    key: first.task?.key,
    title: first.task?.title ?? head?.title ?? (text || first.type),
    state,
    note: delay?.attention ? delay.text : overdue ? NOT_MOVED : undefined,
    agent,
    artifact: head?.id,
    costMicroUsd: sum("costMicroUsd"),
    turns: sum("turns"),
    unpriced: sum("unpriced"),
  };
}

function stateOf(head: ArtifactView): TaskState {
  const [merge = "open", checks, ci] = [mergeState(head), checksState(head), head.pull?.ci];
  if (head.due) return "queued";
  if (head.attempt?.outcome === "lost") return "called off";
  if (!head.commit && (head.unchanged || head.approval === "approved")) return "done";
  if (merge !== "open") return merge;
  if (head.stack?.state === "behind") return "updating";
  if (checks === "failed" || ci === "failed") return "failed";
  if (checks === "pending" || ci === "pending" || head.fixUp?.underway) return "checking";
  if (head.approval === "unreviewed") return "review";
  return head.approval === "approved" ? "approved" : "changes requested";
}
