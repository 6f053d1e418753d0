import type { Task } from "../../core/fold/views.ts";
import type { GraphNode } from "../../core/operations/graph.ts";
import { costOf } from "../../core/text/money.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { nameOf } from "../people.ts";
import { item, quoted, section } from "./layout.ts";

interface Branch {
  id: string;
  after: string[];
}

/** A node hangs under the last of those that it follows. `nodes` are in the order of the work. */
function tree<Node extends Branch>(
  nodes: Node[],
  lines: (node: Node, others: string[]) => string[],
): string[] {
  const place = new Map(nodes.map(({ id }, at) => [id, at]));
  const parentOf = ({ id, after }: Node): string | undefined =>
    nodes.slice(0, place.get(id)).findLast((other) => after.includes(other.id))?.id;
  const children = Map.groupBy(nodes, parentOf);
  const under = (parent: string | undefined, indent: string): string[] =>
    (children.get(parent) ?? []).flatMap((node, at, all) => {
      const [twig, trunk] = parent === undefined
        ? ["", ""]
        : at < all.length - 1
        ? ["├─ ", "│  "]
        : ["└─ ", "   "];
      const [first, ...rest] = lines(node, node.after.filter((id) => id !== parent));
      const below = indent + trunk + (children.has(node.id) ? "│ " : "  ");
      return [
        indent + twig + first.trimStart(),
        ...rest.map((line) => below + line),
        ...under(node.id, indent + trunk),
      ];
    });
  return under(undefined, "  ");
}

export function graphSection(nodes: GraphNode[]): string {
  const names = new Map(nodes.map(({ id, key }) => [id, key ?? id]));
  return section(
    "Tasks",
    tree(nodes, (node, others) => [
      item(
        node.id,
        node.key,
        node.state + (node.agent ? ` (${nameOf(node.agent)})` : ""),
        node.title,
        node.elsewhere && `in "${node.elsewhere}"`,
        others.length > 0 && `also after ${others.map((id) => names.get(id)).join(", ")}`,
        node.turns > 0 && costOf(node),
      ),
      ...node.note ? [safeLine(node.note)] : [],
    ]),
  );
}

/** In full, since approving the plan signs these words. */
export function proposalSection(tasks: Task[] = []): string {
  return section(
    "Proposed tasks, which an approval starts",
    tasks.flatMap(({ key, title, body, after }) => [
      item(key, title, after?.length && `after ${after.join(", ")}` || undefined),
      ...body ? [quoted(body, 4)] : [],
    ]),
  );
}
