import { z } from "zod";
import type { Finding, Response } from "./types.ts";

const lineNumber = (noun: string): z.ZodOptional<z.ZodInt> =>
  z.int(`has ${noun} that is not a whole number from 1; correct it or leave it out`).min(1)
    .optional();

/** What a comment points at. Radial adds the code that is there. */
export const PLACE = z.strictObject({
  path: z.string("has a path that is not a string; put it in quotes").optional(),
  line: lineNumber("a line").describe("In that file, or with no path in the artifact's body"),
  endLine: lineNumber("an endLine"),
  side: z.enum(["before", "after"], "has no known side; use before or after").optional()
    .describe("`before` counts the lines of the base, for those that were removed"),
  suggestion: z.string("has a suggestion that is not a string; put it in quotes").optional()
    .describe("The text that should replace those lines"),
});

/** A review's finding, as people, assistants and agents all give it. */
export const FINDING = z.strictObject({
  severity: z.enum(
    ["info", "warning", "error"],
    "has no known severity; use info, warning or error",
  ),
  body: z.string("needs a body; say what was found").regex(/\S/),
  ...PLACE.shape,
}) satisfies z.ZodType<Finding>;

export const RESPONSE = z.strictObject({
  comment: z.string().describe("The comment's id"),
  outcome: z.enum(["addressed", "declined"]),
  note: z.string().optional(),
}) satisfies z.ZodType<Response>;
