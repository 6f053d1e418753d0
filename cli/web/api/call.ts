import { z } from "zod";
import { UsageError } from "../../../core/errors.ts";
import type { Session } from "../session.ts";

/** One thing that a page can ask. Its schema checks shape only: the rules are the actions'. */
export type Call<Input, Output> = ((session: Session, input: unknown) => Promise<Output>) & {
  /** Carries the input's type to the app. */
  input?: Input;
};

export function call<Shape extends z.ZodRawShape, Output>(
  shape: Shape,
  run: (session: Session, input: z.output<z.ZodObject<Shape>>) => Output | Promise<Output>,
): Call<z.input<z.ZodObject<Shape>>, Output> {
  const schema = z.object(shape);
  return async (session, input) => {
    const { data, error } = schema.safeParse(input);
    if (!error) return await run(session, data);
    const [{ path, message }] = error.issues;
    throw new UsageError(`the request's ${path.join(".") || "body"} is wrong: ${message}`);
  };
}

export const text = z.string();
export const texts = z.array(text);
export const locator = z.object({ uri: text, cid: text.optional() });
export const pageNumber = z.int().min(1).max(1e6).default(1);
export const goalState = z.enum(["live", "ended", "all"]);
