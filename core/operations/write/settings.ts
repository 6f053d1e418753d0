import * as projects from "../../actions/project.ts";
import * as types from "../../actions/type.ts";
import { projectNamed } from "../../names.ts";
import type * as fields from "../fields.ts";
import { type Context, NOT_FOR_ASSISTANTS, write } from "../operation.ts";

function projectSettings({ z, optional, text, texts, fixUp }: typeof fields) {
  return {
    defaultBranch: optional,
    setup: optional,
    tools: texts,
    env: z.array(z.object({ name: text, value: z.string() })).optional(),
    services: texts,
    unset: texts,
    checks: z.array(z.object({ name: text, command: text })).optional(),
    autoReview: texts,
    fixUp,
  };
}

/** Passes a write's result on, after saying who can read the variables that it set. */
function cautioned({ isPrivate, warn }: Context, { env }: { env?: unknown[] }) {
  return <Written>(written: Written): Written => {
    if (env?.length && !isPrivate) {
      warn(
        "this space is public, so anyone can read these variables; replace any that was a secret",
      );
    }
    return written;
  };
}

export const createProject = write({
  summary: "Adds a git repository to the space.",
  input: (from) => ({ name: from.text, gitUrl: from.text, ...projectSettings(from) }),
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: (context, input) => projects.createProject(context, input).then(cautioned(context, input)),
});

export const editProject = write({
  summary: "Changes the settings that are given.",
  input: (from) => (
    { project: from.text, name: from.optional, gitUrl: from.optional, ...projectSettings(from) }
  ),
  refs: ["project"],
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: (context, input) =>
    projects.editProject(context, {
      ...input,
      project: projectNamed(context.index, input.project).uri,
    }).then(cautioned(context, input)),
});

export const createType = write({
  summary: "Defines or redefines a type of artifact.",
  input: ({ z, text, optional }) => ({
    name: text,
    scope: z.enum(["goal", "project"]),
    lifecycle: z.enum(["versioned", "living", "append-only"]),
    description: optional,
    instructions: text,
    producesCode: z.boolean().optional(),
  }),
  notIn: { mcp: NOT_FOR_ASSISTANTS, web: "it has no page for types" },
  run: types.createType,
});
