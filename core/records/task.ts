import { z } from "zod";
import type { Task } from "../fold/views.ts";

/** A task of a graph, as people, assistants and agents all give it. */
export const TASK = z.strictObject({
  key: z.string('needs a key; give it a short name, such as "api"'),
  title: z.string("needs a title; say in a few words what it does"),
  body: z.string("has a body that is not a string; put it in quotes").optional()
    .describe("What to do, in Markdown"),
  after: z.array(z.string(), 'has an after that is no list of keys; write it as ["api"]')
    .optional().describe("The keys of the tasks whose code it needs"),
}) satisfies z.ZodType<Task>;
