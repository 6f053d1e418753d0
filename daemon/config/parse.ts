import { parse, printParseErrorCode, visit } from "jsonc-parser";
import type { z } from "zod";
import { messageOf, RadialError } from "../../core/errors.ts";
import { checkHarnessName } from "../harness/registry.ts";
import { type Config, CONFIG_VERSION, configSchema } from "./schema.ts";
import { intendedKey } from "./suggest.ts";

const REFERENCE = "see docs/radial-json.md";
const MAX_NESTING = 64;
const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };

/** Checks a configuration and fills in its defaults. `source` names it in errors. */
export function parseConfig(value: unknown, source = "the configuration"): Config {
  const version = (value as { version?: unknown } | null | undefined)?.version;
  if (typeof version === "number" && version > CONFIG_VERSION) {
    throw new RadialError(`${source} has version ${version}, which is newer; upgrade radiald`);
  }
  const result = configSchema.safeParse(value);
  if (!result.success) {
    // A mistyped key also makes the right one missing, and is the better thing to hear of.
    const { issues } = result.error;
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
    throw new RadialError(`${source}: ${describe(issue)}; ${remedy(issue)}`);
  }
  for (const [name, profile] of Object.entries(result.data.profiles)) {
    try {
      checkHarnessName(profile.harness);
    } catch (error) {
      throw new RadialError(`${source}: profiles.${name}.harness: ${messageOf(error)}`);
    }
  }
  for (const entry of result.data.run.repos) entry.space = entry.space.split("#")[0];
  return result.data;
}

/** The same for JSON text, which may have comments and trailing commas. */
export function parseConfigText(text: string, source: string): Config {
  const refuse = (problem: string, line: number, column: number): never => {
    throw new RadialError(
      `${source}:${line + 1}:${column + 1}: ${problem}; correct the JSON there`,
    );
  };
  const keys: Set<string>[] = [];
  const enter = (_offset: number, _length: number, line: number, column: number): void => {
    if (keys.push(new Set()) > MAX_NESTING) refuse("it is nested too deeply", line, column);
  };
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: () => void keys.pop(),
    onArrayEnd: () => void keys.pop(),
    // JSON would let the later of two silently win, and with it perhaps a default limit.
    onObjectProperty: (key, _offset, _length, line, column) => {
      const seen = keys[keys.length - 1];
      if (seen.has(key)) refuse(`${JSON.stringify(key)} is given twice`, line, column);
      seen.add(key);
    },
    onError: (code, _offset, _length, line, column) =>
      refuse(printParseErrorCode(code).replace(/\B[A-Z]/g, " $&").toLowerCase(), line, column),
  }, SYNTAX);
  const value = parse(text, [], SYNTAX);
  return parseConfig(value === undefined ? {} : value, source);
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") {
    return `unknown key ${pathOf([...issue.path, issue.keys[0]])}`;
  }
  const { message } = issue.code === "invalid_key" ? issue.issues[0] : issue;
  const reason = message.replace(/^Invalid input: /, "").replace(/\.$/, "");
  return issue.path.length > 0 ? `${pathOf(issue.path)}: ${reason}` : reason;
}

function remedy(issue: z.core.$ZodIssue): string {
  const meant = issue.code === "unrecognized_keys" && intendedKey(issue.path, issue.keys[0]);
  return meant ? `write ${pathOf(meant)}, or ${REFERENCE}` : REFERENCE;
}

function pathOf(path: PropertyKey[]): string {
  return path
    .map((key) => typeof key === "number" ? `[${key}]` : `.${String(key)}`)
    .join("")
    .slice(1);
}
