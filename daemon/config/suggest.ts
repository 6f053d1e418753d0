// The key that a person probably meant, for one that the schema does not have.
import leven from "leven";
import { z } from "zod";
import { configSchema } from "./schema.ts";

/** A slip changes at most one letter in this many. */
const LETTERS_PER_SLIP = 3;
const UNIT = /(?:Ms|Mb|Kb|Seconds)$/;

type Node = z.core.JSONSchema._JSONSchema | undefined;

/** The path of a sibling that is spelled nearly the same, or else of the same key deeper down. */
export function intendedKey(parent: PropertyKey[], key: string): PropertyKey[] | undefined {
  const root = z.toJSONSchema(configSchema, { io: "input" });
  const node = parent.reduce(childOf, root);
  const [nearest] = Object.keys(propertiesOf(node))
    .map((name) => ({ name, slips: slipsFrom(key, name) }))
    .filter(({ name, slips }) => slips <= name.length / LETTERS_PER_SLIP)
    .sort((a, b) => a.slips - b.slips);
  const deeper = pathsTo(key, node);
  if (deeper.length === 1) return [...parent, ...deeper[0]];
  return nearest && [...parent, nearest.name];
}

function propertiesOf(node: Node): Record<string, Node> {
  return typeof node === "object" && node.properties || {};
}

function childOf(node: Node, step: PropertyKey): Node {
  if (typeof node !== "object") return undefined;
  if (typeof step === "number") return Array.isArray(node.items) ? undefined : node.items;
  return node.properties ? node.properties[String(step)] : node.additionalProperties;
}

function pathsTo(key: string, node: Node): string[][] {
  return Object.entries(propertiesOf(node)).flatMap(([name, child]) =>
    name === key ? [[name]] : pathsTo(key, child).map((path) => [name, ...path])
  );
}

/** Case, and a unit that was left off, cost nothing. */
function slipsFrom(key: string, name: string): number {
  const spellings = [name, name.replace(UNIT, "")];
  return Math.min(...spellings.map((it) => leven(key.toLowerCase(), it.toLowerCase())));
}
