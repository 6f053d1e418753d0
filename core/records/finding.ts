import { z } from "zod";
import type { Finding } from "./types.ts";

/** A review's finding, as people, assistants and agents all give it. */
export const FINDING = z.strictObject({
  severity: z.enum(
    ["info", "warning", "error"],
    "has no known severity; use info, warning or error",
  ),
  body: z.string("needs a body; say what was found").regex(/\S/),
  path: z.string("has a path that is not a string; put it in quotes").optional(),
  line: z.int("has a line that is not a whole number from 1; correct it or leave it out").min(1)
    .optional(),
}) satisfies z.ZodType<Finding>;
