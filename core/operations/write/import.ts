import { IMPORTER_NAMES } from "../../issues/issue.ts";
import { projectNamed } from "../../names.ts";
import type * as fields from "../fields.ts";
import { type InputFor, NOT_FOR_ASSISTANTS, write, type WriteContext } from "../operation.ts";

const input = ({ z, optional, texts }: typeof fields) => ({
  from: z.enum(IMPORTER_NAMES),
  source: optional.describe(
    "A repository or one issue's URL; by default the project's repository. For a file, its text",
  ),
  project: optional.describe("Needed if the space has several"),
  label: texts.describe("Labels that an issue must all carry"),
  state: z.enum(["open", "closed", "all"]).optional().describe("open unless given"),
  url: optional.describe("For a file with no links: the tracker's address"),
  assumeNewer: z.boolean().optional().describe(
    "Apply a file's changes even where no date shows that it is newer than the last import",
  ),
  dryRun: z.boolean().optional().describe("Say what would change, and write nothing"),
});

async function run(
  context: WriteContext,
  { source = "", label = [], state = "open", ...given }: InputFor<ReturnType<typeof input>>,
  consent: boolean,
) {
  const project = projectNamed(context.index, given.project);
  const { importIssues } = await import("../../issues/import.ts");
  return await importIssues(context, { ...given, source, labels: label, state, project, consent });
}

export const importIssues = write({
  summary:
    "Files a tracker's issues as goals, and updates those imported before. It starts no work. " +
    "If `left` is above 0, call it again after `resumeAt`.",
  input,
  refs: ["project"],
  run: (context, given) => run(context, given, false),
});

export const publishIssues = write({
  summary: "Imports issues into a public space, even those that are not public.",
  input,
  refs: ["project"],
  notIn: { mcp: NOT_FOR_ASSISTANTS },
  run: (context, given) => run(context, given, true),
});
