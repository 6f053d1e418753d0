import { RadialError } from "../errors.ts";
import { checkVariable, type EnvironmentSettings, parseService, parseTool } from "./settings.ts";

type Lists = Omit<EnvironmentSettings, "setup">;

/** An item is added, or replaces the one of its name. An empty list removes them all. */
export interface EnvironmentChanges extends Lists {
  /** The names of tools, variables and services to remove. */
  unset?: string[];
}

/** The whole of each list that changes. */
export function changeEnvironment(current: Lists, changes: EnvironmentChanges): Lists {
  const unset = new Set(changes.unset?.map((name) => name.trim()));
  const unmatched = new Set(unset);
  function change<Item>(
    before: Item[] = [],
    given: Item[] | undefined,
    nameOf: (item: Item) => string,
  ): Item[] | undefined {
    const items = new Map(given?.length === 0 ? [] : before.map((item) => [nameOf(item), item]));
    const removed = [...unset].filter((name) => items.delete(name));
    removed.forEach((name) => unmatched.delete(name));
    given?.forEach((item) => items.set(nameOf(item), item));
    return given || removed.length > 0 ? [...items.values()] : undefined;
  }
  const spell = ({ name, version }: { name: string; version?: string }): string =>
    version ? `${name}@${version}` : name;
  const unversioned = (text: string): string => text.replace(/(?<=[^:])@.*/s, "");
  const lists = {
    tools: change(current.tools, changes.tools?.map(parseTool).map(spell), unversioned),
    env: change(current.env, changes.env?.map(checkVariable), ({ name }) => name),
    services: change(current.services, changes.services?.map(parseService).map(spell), unversioned),
  };
  const [unknown] = unmatched;
  if (unknown === undefined) return lists;
  throw new RadialError(
    `the project sets no tool, variable or service "${unknown}"; see \`radial project env\``,
  );
}
