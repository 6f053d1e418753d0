import { RadialError } from "../../../../core/errors.ts";
import { botCommandIn } from "../../bot-commands.ts";

/** The turn asked for something that it may not have. The message says what it may do instead. */
export class RefusedCall extends RadialError {
  override name = "RefusedCall";
}

/** What must be true of the forge for a call to be let through. */
export type Need =
  /** This `owner/name` is the project's repository, or is public. */
  | { kind: "readable"; repository: string }
  /** This node is an issue or pull request of a readable repository. */
  | { kind: "readableNode"; id: string }
  /** This is the project's repository, by node id or `owner/name`. */
  | { kind: "ownRepository"; id?: string; repository?: string }
  /** This pull request, by node id or number, comes from the turn's branch. */
  | { kind: "ownPull"; id: string | number }
  | { kind: "head" | "base"; branch: string };

export const MAY_WRITE =
  "a turn may only create, edit (title and body) and comment on its own pull request; " +
  "people merge, approve and change settings";
export const MAY_READ = "a turn may read this repository and public ones, each by its name";

/** How one field of a write is checked: it is plain, or text, or it yields a need. */
export type FieldRule = "flag" | "text" | ((value: string) => Need);

export interface WriteRule {
  fields: Record<string, FieldRule>;
  required: string[];
}

export const head: FieldRule = (branch) => ({ kind: "head", branch });
export const base: FieldRule = (branch) => ({ kind: "base", branch });

/** The needs of a write's input. A field that the rule does not name is refused, even if null. */
export function needsOfInput(input: unknown, { fields, required }: WriteRule): Need[] {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new RefusedCall("the input must be a JSON object");
  }
  const given = new Map(Object.entries(input));
  const missing = required.find((name) => given.get(name) == null);
  if (missing !== undefined) throw new RefusedCall(`the input needs ${missing}`);
  return [...given].flatMap(([name, value]) => {
    const rule = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (rule === undefined) throw new RefusedCall(`${name} cannot be set: ${MAY_WRITE}`);
    if (value == null) return [];
    const type = rule === "flag" ? "boolean" : "string";
    // deno-lint-ignore valid-typeof
    if (typeof value !== type) throw new RefusedCall(`${name} must be a ${type}`);
    const command = rule === "text" ? botCommandIn(value) : undefined;
    if (command !== undefined) {
      throw new RefusedCall(`a bot could take ${JSON.stringify(command)} for a command; reword it`);
    }
    return typeof rule === "function" ? [rule(value)] : [];
  });
}
