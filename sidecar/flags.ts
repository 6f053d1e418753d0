import { UsageError } from "../core/errors.ts";

/** A switch that was given maps to the empty string. A repeated flag's values are joined. */
export type Flags = Map<string, string>;

/** No argument can hold it. */
export const BETWEEN_VALUES = "\0";

export interface FlagSpec {
  /** What its value is called in help. A flag without one is a switch. */
  value?: string;
  repeatable?: boolean;
  help: string;
}

/**
 * Written out because loading any parser, even Node's, costs half of a whole call. Arguments that
 * are no flags are refused, unless there is a list of `words` to add them to.
 */
export function parseFlags(
  args: string[],
  specs: Record<string, FlagSpec>,
  words?: string[],
): Flags {
  const flags: Flags = new Map();
  for (let i = 0; i < args.length; i++) {
    const [, name, inline] = /^--([^=]+)(?:=(.*))?$/s.exec(args[i]) ?? [];
    if (args[i] === "-h" || name === "help") return new Map([["help", ""]]);
    if (!name && words) {
      words.push(...args[i] === "--" ? args.slice(i + 1) : [args[i]]);
      if (args[i] === "--") break;
      continue;
    }
    if (!name) {
      const shown = JSON.stringify(args[i].slice(0, 40));
      throw new UsageError(`unexpected argument ${shown}; quote a value that has spaces`);
    }
    if (name === "parent") {
      throw new UsageError(
        "--parent is refused inside a turn, where the daemon decides what a message is attached " +
          "to; leave it out",
      );
    }
    if (!Object.hasOwn(specs, name)) {
      const known = Object.keys(specs).map((flag) => `--${flag}`).join(", ");
      throw new UsageError(`unknown option ${JSON.stringify(`--${name}`)}; use ${known}`);
    }
    if (flags.has(name) && !specs[name].repeatable) {
      throw new UsageError(`--${name} is given twice; give it once`);
    }
    if (specs[name].value) {
      const value = inline ?? args[++i];
      const isFlag = inline === undefined && value?.startsWith("--") &&
        Object.hasOwn(specs, value.slice(2));
      if (value === undefined || isFlag) throw new UsageError(`--${name} needs a value; add one`);
      flags.set(name, flags.has(name) ? flags.get(name) + BETWEEN_VALUES + value : value);
    } else {
      if (inline !== undefined) throw new UsageError(`--${name} takes no value; give it alone`);
      flags.set(name, "");
    }
  }
  return flags;
}
