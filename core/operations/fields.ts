// What operations build their schemas from. Import it only as a type, or lazily: it loads zod.
import { z } from "zod";
import { GOAL_STAGES } from "../fold/rules.ts";
import { PLACE } from "../records/finding.ts";
import { TASK } from "../records/task.ts";

export { FINDING as finding, RESPONSE as response } from "../records/finding.ts";
export { z };

const MAX_LIMIT = 500;

export const text = z.string();
export const optional = text.optional();
export const texts = z.array(text).optional();
export const markdown = text.describe("Markdown");
export const goal = text.describe("A goal's id, URI or whole title");
export const project = optional.describe("A project's name");
export const place = { goal: goal.optional(), project };
export const assignee = optional.describe(
  "A handle or DID. Omit to let any capable agent claim it.",
);
export const choice = {
  agent: optional.describe("Only an agent's profile of this name, from show_space, may take it"),
  model: optional.describe("A model that an agent offers"),
  effort: optional.describe('An effort that an agent offers, such as "high"'),
};
export const fixUp = z.int().min(0).optional().describe(
  "How many revisions agents may make after failed checks or CI, a conflict or a reviewer's errors",
);
export const tasks = z.array(TASK).optional();
export const startWhen = z.enum(["approved", "checked"]).optional().describe(
  "When the work that it follows is ready: once approved, the default, or once its checks pass",
);
export const goalState = z.enum(["live", "ended", "all"]).optional();
export const goalFilter = {
  project,
  state: goalState,
  stage: z.enum(GOAL_STAGES).optional(),
  label: texts.describe("Labels that a goal must all carry"),
  search: optional,
  view: optional.describe("A saved view's name"),
};
export const limit = z.int().min(1).max(MAX_LIMIT).optional().describe("30 unless given");
export const pageNumber = z.int().min(1).max(1e6).optional();
export const lines = PLACE.shape;
