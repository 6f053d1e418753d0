import type { Records } from "../records/types.ts";

export type TypeInput = Omit<Records["artifactType"], "space" | "createdAt">;

const KEEP_CURRENT = "If there is a previous version, return the whole document brought up to " +
  "date, not a list of changes.";

/** The types that a new space starts with. */
export const BUILTIN_TYPES: TypeInput[] = [
  {
    name: "plan",
    scope: "goal",
    lifecycle: "versioned",
    description: "How a goal will be reached",
    instructions: "Read the code that the goal touches, then write a plan that another engineer " +
      "could carry out: the approach, the files to change and how, the tests that will show it " +
      "works, and the risks. State what you assumed. Change no code.",
  },
  {
    name: "implementation",
    scope: "goal",
    lifecycle: "versioned",
    description: "A branch that reaches a goal",
    instructions: "Make the change that the goal asks for, following the approved plan if there " +
      "is one and the project's conventions. Add or update tests, and run them. In the summary, " +
      "say what changed, how you checked it and what is left undone.",
  },
  {
    name: "architecture",
    scope: "project",
    lifecycle: "living",
    description: "How the system is shaped, and why",
    instructions: "Describe the system as it is today: its parts, how data moves between them " +
      `and the constraints that shaped it. ${KEEP_CURRENT}`,
  },
  {
    name: "architecture-inventory",
    scope: "project",
    lifecycle: "living",
    description: "What the system is made of",
    instructions: "List the system's components, data stores, interfaces and outside " +
      `dependencies, each with its purpose and where it lives in the repository. ${KEEP_CURRENT}`,
  },
  {
    name: "glossary",
    scope: "project",
    lifecycle: "living",
    description: "The project's words",
    instructions: "Define the terms that this project uses in a sense of its own, in " +
      `alphabetical order, a sentence or two each. ${KEEP_CURRENT}`,
  },
  {
    name: "conventions",
    scope: "project",
    lifecycle: "living",
    description: "How code is written here",
    instructions: "Record the conventions that the code really follows for layout, naming, " +
      `errors, tests and commits, each with an example from the repository. ${KEEP_CURRENT}`,
  },
  {
    name: "adr",
    scope: "project",
    lifecycle: "append-only",
    description: "A decision about the system's shape",
    instructions: "Record one decision about the system's shape: the context, the options " +
      "weighed, the choice and its consequences. Name any earlier record that it replaces.",
  },
  {
    name: "fdr",
    scope: "project",
    lifecycle: "append-only",
    description: "The design of one feature",
    instructions: "Record the design of one feature: the problem, the behaviour that users " +
      "see, how it is built and what was left out. Name any earlier record that it replaces.",
  },
];
