// The graph of a goal's tasks, or of those that a plan proposes, drawn from top to bottom.
import type { VNode } from "preact";
import { RefreshCw } from "lucide-preact";
import type { Task } from "../../core/fold/views.ts";
import { type GraphNode, isOver, type TaskState } from "../../core/operations/graph.ts";
import { costOf } from "../../core/text/money.ts";
import { plural } from "../../core/text/plural.ts";
import { write } from "../live.ts";
import { href } from "../server.ts";
import { mayChange, under, useSpace } from "../space.ts";
import { ConfirmButton } from "../ui/dialog.tsx";
import { Notice, Section } from "../ui/layout.tsx";
import { Name } from "../ui/people.tsx";
import * as status from "../ui/status.tsx";
import type { Target } from "./request-form.tsx";

/** In pixels. */
const NODE = { width: 200, height: 68 };
const GAP = { across: 16, down: 32 };

const { APPROVALS, Badge, outcome, PULLS, REQUESTS, STAGES, WORKING } = status;
const STATES: Record<TaskState, status.Status> = {
  waiting: REQUESTS.waiting,
  blocked: STAGES.blocked,
  queued: ["Queued", "grey", REQUESTS.open[2]],
  running: WORKING,
  question: REQUESTS.parked,
  checking: outcome("Checks", "pending"),
  failed: outcome("Checks", "failed"),
  conflicts: ["Conflicts", "red", STAGES.blocked[2]],
  updating: ["Updating", "amber", RefreshCw],
  review: APPROVALS.unreviewed,
  "changes requested": APPROVALS.changes_requested,
  approved: APPROVALS.approved,
  merged: PULLS.merged,
  done: REQUESTS.done,
  closed: PULLS.closed,
  "called off": ["Called off", "grey", REQUESTS.retracted[2]],
};

function pixels(lengths: Record<string, number>): Record<string, string> {
  return Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));
}

interface Linked {
  id: string;
  title: string;
  after: string[];
}

/** Each node is one row below the lowest that it follows. `nodes` are in the order of the work. */
function Drawing<Node extends Linked>(
  { nodes, children }: { nodes: Node[]; children(node: Node): VNode },
): VNode {
  const depths = new Map<string, number>();
  for (const { id, after } of nodes) {
    depths.set(id, Math.max(0, ...after.map((it) => (depths.get(it) ?? -1) + 1)));
  }
  const titles = new Map(nodes.map(({ id, title }) => [id, title]));
  const rows = Map.groupBy(nodes, ({ id }) => depths.get(id)!);
  const [across, down] = [NODE.width + GAP.across, NODE.height + GAP.down];
  const widest = Math.max(...[...rows.values()].map((row) => row.length));
  const places = new Map(
    [...rows].flatMap(([depth, row]) =>
      row.map((
        { id },
        at,
      ) => [id, { x: (at + (widest - row.length) / 2) * across, y: depth * down }])
    ),
  );
  const size = { width: widest * across - GAP.across, height: rows.size * down - GAP.down };
  const edge = (from: string, to: string): string => {
    const [a, b] = [places.get(from)!, places.get(to)!];
    const [x1, y1, x2] = [a.x + NODE.width / 2, a.y + NODE.height, b.x + NODE.width / 2];
    const middle = b.y - GAP.down / 2;
    return `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${b.y}`;
  };
  return (
    <div class="graph" tabIndex={0} role="group" aria-label="Graph of tasks">
      <div style={pixels(size)}>
        <svg {...size} aria-hidden="true">
          {nodes.flatMap(({ id, after }) =>
            after.filter((it) => places.has(it)).map((it) => (
              <path
                key={it + id}
                d={edge(it, id)}
              />
            ))
          )}
        </svg>
        <ol>
          {nodes.map((node) => {
            const { x: left, y: top } = places.get(node.id)!;
            const before = node.after.flatMap((id) => titles.get(id) ?? []).join("; ");
            return (
              <li key={node.id} style={pixels({ ...NODE, left, top })}>
                {children(node)}
                {before && <p class="phone-only hint">After: {before}</p>}
              </li>
            );
          })}
        </ol>
      </div>
    </div>
  );
}

export function TaskGraph(
  { target: { graph, allowances, uri } }: { target: Target },
): VNode | null {
  const space = useSpace();
  if (graph.length === 0) return null;
  const titles = new Map(graph.map(({ id, title }) => [id, title]));
  const live = allowances.filter(({ withdrawn }) => !withdrawn);
  const left = live.reduce((sum, { turns, used }) => sum + turns - used, 0);
  const mayStop = !graph.every(isOver) &&
    live.some(({ signer }) => mayChange(space, { author: signer }));
  const retry = space.me &&
    graph.some(({ key, state, elsewhere }) => key && !elsewhere && state === "called off") && (
    <ConfirmButton
      look="quiet"
      text="Retry"
      title="Start the tasks that were called off"
      onConfirm={() => write("retryTasks", { goal: uri })}
    >
      They are filed again in your name, with whatever waits on them.
    </ConfirmButton>
  );
  const stop = mayStop && (
    <ConfirmButton
      look="quiet"
      text="Stop all"
      title="Withdraw what agents may do here"
      onConfirm={() => write("withdrawAllowance", under(uri))}
    >
      Tasks that are unfinished stop, and agents lose the {plural(left, "further turn")}{" "}
      that they may ask for. What has been delivered stays.
    </ConfirmButton>
  );
  return (
    <Section title="Tasks" count={graph.length} actions={<>{retry}{stop}</>}>
      <Drawing nodes={graph}>{(node) => <TaskNode node={node} titles={titles} />}</Drawing>
      {graph.map(({ id, title, note }) =>
        note && <Notice key={id} tone="amber" text={`${title}: ${note}`} />
      )}
    </Section>
  );
}

function TaskNode({ node, titles }: { node: GraphNode; titles: Map<string, string> }): VNode {
  const { id, title, state, after, agent, artifact, elsewhere } = node;
  const follows = after.length > 0 ? `After ${after.map((it) => titles.get(it)).join(", ")}` : "";
  const hint = [title, elsewhere && `In the goal ${elsewhere}`, follows].filter(Boolean).join("\n");
  return (
    <a
      class={elsewhere ? "task elsewhere" : "task"}
      href={href(`/go?to=${artifact ?? id}`)}
      title={hint}
    >
      <bdi class="clip">{title}</bdi>
      <span class="row tight">
        <Badge of={STATES[state]} />
        <span class="grow clip muted">{agent && <Name did={agent} />}</span>
        {node.turns > node.unpriced && <span class="muted">{costOf(node)}</span>}
      </span>
    </a>
  );
}

/** `tasks` are in the order of the work. */
export function ProposedGraph({ tasks }: { tasks: Task[] }): VNode {
  return (
    <Drawing nodes={tasks.map(({ key, title, after = [] }) => ({ id: key, title, after }))}>
      {({ id, title }) => (
        <div class="task" title={title}>
          <bdi class="clip">{title}</bdi>
          <code class="muted clip">{id}</code>
        </div>
      )}
    </Drawing>
  );
}
