// Every operation by name, for an adapter whose input comes from outside and must be checked.
import { UsageError } from "../errors.ts";
import * as fields from "./fields.ts";
import type { Adapter, AnyOperation } from "./operation.ts";
import * as reviewPages from "./pages/review.ts";
import * as spacePages from "./pages/space.ts";
import * as workPages from "./pages/work.ts";
import * as reads from "./reads.ts";
import * as writes from "./writes.ts";

export const OPERATIONS = { ...reads, ...writes, ...reviewPages, ...spacePages, ...workPages };

export function offeredBy(adapter: Adapter): Map<string, AnyOperation> {
  const all = Object.entries(OPERATIONS) as [string, AnyOperation][];
  return new Map(all.filter(([, { notIn }]) => !notIn?.[adapter]));
}

/** Strict, so that a misspelt `assignee` is refused and does not open the request to everyone. */
export function schemaOf({ input }: Pick<AnyOperation, "input">): fields.z.ZodObject {
  return fields.z.strictObject(input(fields));
}

export function checked(schema: fields.z.ZodObject, given: unknown): Record<string, unknown> {
  const { data, error } = schema.safeParse(given, { error: inWords });
  if (!error) return data;
  const causes = error.issues.map(({ path, message }) => `${fieldName(path)} ${message}`);
  const said = causes.join(", and ");
  // A schema's own message ends with its remedy.
  throw new UsageError(said.includes("; ") ? said : `${said}; correct that and try again`);
}

/** Such as `"line" of item 2 of "findings"`. */
function fieldName(path: PropertyKey[]): string {
  const parts = path.map((key) => typeof key === "number" ? `item ${key + 1}` : `"${String(key)}"`);
  return parts.reverse().join(" of ") || "the input";
}

const NOUNS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

const inWords: fields.z.core.$ZodErrorMap = (issue) => {
  const unit = { string: " characters long", array: " items long" }[String(issue.origin)] ?? "";
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${NOUNS[issue.expected]}`;
    case "too_small":
      return `must be ${issue.inclusive ? "at least" : "over"} ${issue.minimum}${unit}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "under"} ${issue.maximum}${unit}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "unrecognized_keys":
      return `has no field named ${issue.keys.join(" or ")}`;
    default:
      return "is not valid";
  }
};
