import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printJson, progress, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import type { Imported } from "../../core/issues/import.ts";
import { outcomeOf } from "../../core/issues/wording.ts";
import type { InputTo } from "../../core/operations/operation.ts";
import type { importIssues } from "../../core/operations/writes.ts";
import { readTextFile } from "../../core/text/input.ts";
import { withConsent } from "../issues.ts";
import { commaList, spaceCommand } from "../options.ts";
import { perform } from "../perform.ts";
import type { ScopeOptions } from "../scope.ts";
import { status, text } from "../show/layout.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** Timers do not count time asleep. */
const LOOK_EVERY_MS = 30_000;
const FORGES = [
  ["github", "GitHub", "acme/app"],
  ["gitea", "Gitea or Forgejo", "https://codeberg.org/acme/app"],
  ["gitlab", "GitLab", "acme/web/app"],
] as const;

type Options = InputTo<typeof importIssues> & ScopeOptions & { publish?: boolean; wait: boolean };

export function define(parent: Command): void {
  const command = (name: string, description: string) =>
    spaceCommand(parent, name, description)
      .option("--project <project>", "where the goals go; needed if the space has several")
      .option("--label <label>", "only issues with this label (repeatable)", commaList)
      .addOption(
        new Option("--state <state>", "open unless given")
          .choices(["open", "closed", "all"] as const),
      )
      .option("--publish", "agree to put issues that are not public in a public space")
      .option("--dry-run", "say what would change, and write nothing")
      .option("--no-wait", "stop at the PDS's write limit, and do not wait for it to lift");

  for (const [from, name, example] of FORGES) {
    command(from, `File a ${name} repository's issues as goals, or bring them up to date`)
      .argument("[repo]", "owner/name, its URL or one issue's; by default the project's repository")
      .examples(`radial import ${from} ${example} --label bug`)
      .action((source, options) => importAll({ ...options, from, source }));
  }
  command("file", "File the issues of a CSV or JSON export from Linear or Jira as goals")
    .argument("<file>", "the export, or - for stdin")
    .option("--url <url>", "the tracker's address; needed unless the file has links")
    .option("--assume-newer", "apply changes even where no date shows that the file is newer")
    .examples(
      "radial import file export.csv --url https://linear.app/acme",
      "radial import file Jira.csv --url https://acme.atlassian.net --state all --dry-run",
    )
    .action(async (file, options) => {
      const source = await readTextFile(file, { maxBytes: MAX_FILE_BYTES });
      await importAll({ ...options, from: "file", source });
    });
}

async function importAll({ publish = false, wait, ...options }: Options): Promise<void> {
  const input = { ...options, signal: interruptSignal() };
  const changed = new Map<string, Imported["goals"][number]>();
  while (true) {
    const { output } = await withConsent(publish, (agreed) => {
      publish = agreed;
      return agreed ? perform("publishIssues", input) : perform("importIssues", input);
    });
    for (const goal of output.goals) {
      if (/created|updated/.test(goal.change)) changed.set(goal.uri, goal);
    }
    const { left, resumeAt = "" } = output;
    if (left > 0) {
      const time = new Date(resumeAt).toLocaleString();
      notice(`${output.goals.length} issues are in, and ${left} wait for your PDS's write limit.`);
      notice(
        wait
          ? `This goes on at ${time}. If you stop it, the same command resumes.`
          : `Run this again after ${time}.`,
      );
    }
    if (left === 0 || !wait) {
      const goals = output.goals.map((goal) => changed.get(goal.uri) ?? goal);
      return await report({ ...output, goals }, options.dryRun);
    }
    for (let ms; (ms = Date.parse(resumeAt) - Date.now()) > 0;) {
      progress(`Waiting ${Math.ceil(ms / 60_000)} more minutes`);
      await sleep(Math.min(ms, LOOK_EVERY_MS), undefined, input);
    }
  }
}

async function report(output: Imported, dryRun?: boolean): Promise<void> {
  const { goals, left, resumeAt, older, undated } = output;
  const [created, updated, unchanged] = ["created", "updated", "unchanged"]
    .map((change) => goals.filter((goal) => goal.change === change).length);
  const counts = { created, updated, unchanged, older, undated };
  if (wantsJson()) return printJson({ ...counts, left, resumeAt, goals });
  await printTable(goals.filter(({ change }) => change !== "unchanged"), [
    { header: "id", value: ({ uri }) => uri, display: ({ id }) => id, colour: () => "cyan" },
    status("change", ({ change }) => change),
    text("issue", ({ key }) => key),
    text("title", ({ title }) => title),
  ]);
  notice(
    goals.length + left === 0
      ? "No issues match. --state all includes the closed ones."
      : outcomeOf({ ...output, ...counts }, "--assume-newer") +
        (dryRun ? " That was a dry run, and nothing was written." : ""),
  );
}
