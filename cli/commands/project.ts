import type { Command } from "@commander-js/extra-typings";
import process from "node:process";
import { examples } from "../../core/command/options.ts";
import { printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { UsageError } from "../../core/errors.ts";
import type { ProjectView, TargetView } from "../../core/fold/views.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { findProject } from "../../core/names.ts";
import type { Check } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { ifGiven, readTarget } from "../operations/reading.ts";
import { about, commaList, readCommand, spaceCommand } from "../options.ts";
import { openForWriting, openScope } from "../scope.ts";
import { byline, heading, ID, item, page, section, text } from "../show/layout.ts";
import { targetSections } from "../show/work.ts";

const MAX_DERIVED_NAME_LENGTH = 40;

export function define(project: Command): void {
  spaceCommand(project, "create", "Add a git repository to the space")
    .option("--name <name>", "by default the repository's name")
    .option("--git-url <url>", "by default the origin of the working copy you are in")
    .option("--default-branch <branch>", "by default whatever the repository's HEAD is")
    .option("--setup <command>", "what to run before the checks")
    .option("--check <[name=]command>", "what to run on each implementation (repeatable)", checks)
    .option("--auto-review <types>", "have an agent review each artifact of these types", commaList)
    .addHelpText(
      "after",
      examples(
        "radial project create --name app --git-url https://github.com/acme/app",
        "radial project create --setup 'npm ci' --check 'test=npm test' --auto-review implementation",
      ),
    )
    .action(async (options) => {
      const { createProject } = await import("../../core/actions/project.ts");
      const gitUrl = absolute(options.gitUrl ?? await originUrl());
      printRef(
        await createProject(await openForWriting(options), {
          name: options.name ?? parseGitUrl(gitUrl).path.split("/").at(-1)!.replace(/\.git$/, ""),
          gitUrl,
          defaultBranch: options.defaultBranch,
          setup: options.setup,
          checks: options.check,
          autoReview: options.autoReview,
        }),
      );
    });

  about("project", spaceCommand(project, "edit", "Change a project, as its author or an admin"))
    .option("--name <name>", "a new name")
    .option("--git-url <url>", "a new repository")
    .option("--default-branch <branch>", 'a new base branch; "" follows the repository')
    .option("--setup <command>", 'what to run before the checks; "" for nothing')
    .option(
      "--check <[name=]command>",
      'the whole list of checks (repeatable); "" for none',
      checks,
    )
    .option(
      "--auto-review <types>",
      'the whole list of types that agents review; "" for none',
      commaList,
    )
    .addHelpText(
      "after",
      examples(
        "radial project edit app --check 'lint=npm run lint' --check 'test=npm test'",
        'radial project edit app --auto-review ""',
      ),
    )
    .action(async (name, options) => {
      const changes = {
        name: options.name,
        gitUrl: ifGiven(options.gitUrl, absolute),
        defaultBranch: options.defaultBranch,
        setup: options.setup,
        checks: options.check,
        autoReview: options.autoReview,
      };
      if (Object.values(changes).every((value) => value === undefined)) {
        throw new UsageError("no change was given; see `radial project edit --help`");
      }
      const { editProject } = await import("../../core/actions/project.ts");
      const scope = await openForWriting(options, name);
      printRef(
        await editProject(scope, { project: findProject(scope.index, name).uri, ...changes }),
      );
    });

  readCommand(project, "list", "List the space's projects")
    .addHelpText("after", examples("radial project list"))
    .action(async (options) => {
      const { index } = await openScope(options);
      await printTable(index.space().projects, [
        ID,
        text("name", ({ name }) => name),
        text("repository", ({ gitUrl }) => gitUrl),
      ], "No projects yet. Add one with `radial project create`.");
    });

  readCommand(project, "show", "Show a project's settings, documents and thread")
    .argument("[project]", "needed if the space has several")
    .option("--project <project>", "another way to give [project]")
    .addHelpText("after", examples("radial project show app"))
    .action(async (given, options) => {
      const name = given ?? options.project;
      const { index } = await openScope(options, name);
      const project = findProject(index, name);
      const target = readTarget(index, { project: project.uri });
      printResult({ ...target, ...project }, () => projectPage(project, target));
    });
}

/** A name starts in lower case, which tells it from `CI=1 npm test`. */
function checks(value: string, previous: Check[] = []): Check[] {
  const [, name, command] = /^(?:([a-z][\w:.-]*)=)?(.*)$/s.exec(value.trim())!;
  if (name === undefined && command === "") return previous;
  return [...previous, {
    name: name ?? [...command].slice(0, MAX_DERIVED_NAME_LENGTH).join(""),
    command,
  }];
}

/** A relative path means nothing to a daemon that runs somewhere else. */
function absolute(gitUrl: string): string {
  return gitUrl.startsWith(".") ? parseGitUrl(gitUrl, process.cwd()).url : gitUrl;
}

async function originUrl(): Promise<string> {
  const { remotes, withoutCredentials } = await import("../working-copy.ts");
  const url = (await remotes()).get("origin");
  if (url !== undefined) return withoutCredentials(url);
  throw new UsageError("this directory has no git remote named origin; give --git-url");
}

function projectPage(project: ProjectView, target: TargetView): string {
  return page(
    heading(project.name, {
      id: project.id,
      repository: project.gitUrl,
      "default branch": project.defaultBranch,
      setup: project.setup,
      "auto-review": project.autoReview.join(", "),
      author: byline(project),
      ref: formatRef(project),
    }),
    section(
      "Checks",
      project.checks.map(({ name, command }) => item(name !== command && `${name}:`, command)),
    ),
    ...targetSections(target),
  );
}
