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
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const causes = error.issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new UsageError(`the input does not fit (${causes.join(", ")}); correct it and try again`);
}
