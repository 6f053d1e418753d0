// Requests that wait on others, and the code that they then stand on.
//
// A predecessor may be in another goal, whose own requests may wait on this one. That is no loop,
// since nothing that is read of a predecessor (its result, reviews, checks and pull) depends on what
// it waits for. So other goals are read as they are before this step.
import { isReservedBranch } from "../git/branch.ts";
import { derivedKey, shortId } from "../records/id.ts";
import { pin, sameRef } from "../records/uri.ts";
import { allowanceFor, nextAsk } from "./allowance.ts";
import { isUndecided, standIn } from "./attempts.ts";
import { MAX_INPUTS } from "./fix-ups.ts";
import { mapByUri, type SpaceRules } from "./folding.ts";
import { isCalledOff, isUnsettled } from "./rules.ts";
import { mergeState } from "./standing.ts";
import { artifactsOf, headOf } from "./units.ts";
import type {
  ArtifactView,
  Ask,
  Layer,
  Predecessor,
  RequestView,
  Stack,
  StartWhen,
  TargetView,
  UnitView,
} from "./views.ts";

type Work = Pick<TargetView, "requests" | "units">;
type Edge = NonNullable<RequestView["edges"]>[number];

/** A request with what has come of it. */
interface Node {
  request: RequestView;
  head?: ArtifactView;
  /** All the requests on its unit, oldest first. */
  revisions: RequestView[];
}

/** Sets `waitsOn` and `stack`, and holds back each request whose predecessors are not ready. */
export function foldWaits(
  rules: SpaceRules,
  work: Work,
  workOf: (target: string) => Work | undefined,
): void {
  const waiting = work.requests.filter(({ edges }) => edges);
  if (waiting.length === 0) return;
  const graph = new Graph(rules, workOf);
  for (const request of waiting) {
    const before = request.edges!.map((edge) => ({ edge, node: graph.node(edge) }));
    request.waitsOn = before.map(({ edge, node }) => graph.describe(edge, node, request));
    // The first release's form of `after` has its own rule, and stacks nothing.
    if (!request.guarded) continue;
    if (request.state === "open" && request.waitsOn.some(({ met }) => !met)) {
      request.state = "waiting";
    }
    for (const { node } of request.state === "open" ? before : []) {
      const input = pin(node!.head!);
      if (!request.inputs.some((it) => sameRef(it, input))) request.inputs.push(input);
    }
    const node = graph.node({ target: request.target, request: request.uri })!;
    const stack = node.request === request && graph.stackOf(node);
    if (!stack) continue;
    if (isReservedBranch(node.head?.branch ?? "")) node.head!.stack = stack;
    for (const each of node.revisions.filter(isUnsettled)) {
      if (!node.head || stack.state !== "waiting") each.stack = stack;
    }
  }
}

class Graph {
  readonly #nodes = new Map<string, Map<string, Node>>();
  readonly #stacks = new Map<string, Stack | undefined>();

  constructor(
    private readonly rules: SpaceRules,
    private readonly workOf: (target: string) => Work | undefined,
  ) {}

  /** A task that was filed twice, or an attempt that lost, is found as the one that counts. */
  node({ target, request }: Edge): Node | undefined {
    if (!this.#nodes.has(target)) {
      const { requests = [], units = [] } = this.workOf(target) ?? {};
      const heads = new Map(units.map((unit) => [unit.key, headOf(unit)]));
      const onUnit = Map.groupBy(requests, ({ unit }) => unit);
      const byUri = mapByUri(requests);
      const nodes = requests.map((named): [string, Node] => {
        const request = byUri.get(named.supersededBy ?? standIn(byUri, named.uri)) ?? named;
        const head = request.result && heads.get(request.unit);
        return [named.uri, { request, head, revisions: onUnit.get(request.unit)! }];
      });
      this.#nodes.set(target, new Map(nodes));
    }
    return this.#nodes.get(target)!.get(request);
  }

  describe(edge: Edge, node: Node | undefined, waiter: RequestView): Predecessor {
    const { uri: request = edge.request, state, ended } = node?.request ?? {};
    const met = waiter.guarded
      ? waiter.state === "done" || this.#isReady(node, waiter.startWhen)
      : waiter.state !== "waiting";
    const blocked = met ? undefined : [
      node && isCalledOff(node.request) && `was ${state}`,
      waiter.guarded && node?.head?.pull?.state === "closed" && "had its pull request closed",
      ended && !waiter.ended && "is in a goal that was closed",
    ].find(Boolean) || undefined;
    return { request, id: shortId(request), met, blocked };
  }

  #isReady(node: Node | undefined, when: StartWhen | undefined): boolean {
    if (!node?.head) return false;
    const { approval, commit, checksPassed, pr, pull, project } = node.head;
    if (pull && pull.state !== "open") return pull.state === "merged";
    if (node.revisions.some(isUnsettled)) return false;
    if (approval !== "unreviewed") return approval === "approved";
    if (isUndecided(node.head)) return false;
    // A document has no checks that could stand in for a person.
    if (when !== "checked" || !node.request.producesCode) return false;
    const unchecked = !commit || this.rules.projects.get(project)!.checks.length === 0;
    // Until its pull request has been looked at, nobody knows whether that has CI.
    const ci = pr && !pull ? "pending" : pull?.ci;
    return (checksPassed ?? unchecked) && ci !== "failed" && ci !== "pending";
  }

  /** The edges of a unit are those of its first request. */
  #before({ revisions }: Node): (Node | undefined)[] {
    const { guarded, edges = [] } = revisions.find(({ edges }) => edges) ?? {};
    return guarded ? edges.map((edge) => this.node(edge)) : [];
  }

  stackOf(node: Node): Stack | undefined {
    const { unit } = node.request;
    if (!this.#stacks.has(unit)) {
      // Records can name one another in a ring, although no action writes that.
      this.#stacks.set(unit, undefined);
      this.#stacks.set(unit, this.#build(node));
    }
    return this.#stacks.get(unit);
  }

  #build(node: Node): Stack | undefined {
    const { request: { project, producesCode }, head, revisions } = node;
    const direct = this.#before(node);
    const reached = new Set(direct);
    const under: Node[] = [];
    for (const each of reached) {
      if (!each?.head) continue;
      const { commit, base = "", pull } = each.head;
      const hasCode = commit !== undefined && each.head.project === project;
      if (hasCode) under.push(each);
      // What was merged into the branch below it arrives only when that branch does.
      const passesOn = !hasCode || pull?.state === "merged" && isReservedBranch(base);
      if (passesOn) { for (const earlier of this.#before(each)) reached.add(earlier); }
    }
    if (under.length === 0 || !producesCode) return undefined;

    const layers = under.map(({ head }): Layer => {
      const { uri, cid, id, commit, branch, base, pull } = head!;
      return { uri, cid, id, commit: commit!, branch, base, merged: pull?.state === "merged" };
    });
    const key = derivedKey(...layers.map(({ commit, merged }) => `${commit} ${merged}`));
    const { base, baseCommit } = revisions.findLast(({ base = "" }) => !isReservedBranch(base)) ??
      revisions[0];
    const when = revisions.find(({ edges }) => edges)!.startWhen;
    const settled = (each: Node): boolean =>
      each.head!.pull?.state === "merged" || !each.head!.pull?.conflicts &&
        (this.stackOf(each)?.state ?? "current") === "current";
    const steady = direct.every((each) => each?.head) &&
      under.every((each) => this.#isReady(each, when) && settled(each));
    let state: Stack["state"] = "behind";
    // A person's own branch is theirs to update.
    if (head && !isReservedBranch(head.branch ?? "")) state = "current";
    else if (!steady) state = "waiting";
    else if (head?.restack?.onto === key) state = head.restack.conflicts ? "conflicts" : "current";
    return { root: { base, baseCommit }, layers, key, state };
  }
}

/** A conflict in a graph goes to an agent, once what the unit stands on has come to rest. */
export function nextUpdate(
  unit: UnitView,
  request: RequestView,
  view: TargetView,
): Ask | undefined {
  const head = headOf(unit);
  if (mergeState(head) !== "conflicts") return undefined;
  const first = view.requests.find(({ uri }) => uri === unit.key) ?? request;
  const inputs = [head, first.task?.plan ?? [], head.stack?.layers ?? []].flat();
  return nextAsk(allowanceFor(view, first, "update"), {
    basedOn: inputs.slice(0, MAX_INPUTS).map(pin),
  });
}

/** Two people may approve one plan at once. Of their copies of each task, one counts. */
export function markTasks({ requests, units }: Work): void {
  const tasks = requests.filter(({ task }) => task);
  if (tasks.length === 0) return;
  const versions = mapByUri(artifactsOf(units));
  const named = Map.groupBy(tasks, ({ task }) => {
    const plan = versions.get(task!.plan.uri);
    if (plan) plan.tasksStarted = true;
    return `${plan?.unit} ${task!.key} ${task!.retry}`;
  });
  for (const copies of named.values()) {
    const counted = copies.find(({ result }) => result) ?? copies[0];
    for (const copy of copies.filter((it) => it !== counted)) {
      copy.supersededBy = counted.uri;
      if (!copy.result) copy.state = "retracted";
    }
  }
}
