import type { Command } from "@commander-js/extra-typings";
import process from "node:process";
import { notice, printResult, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import type { Variable } from "../../core/environment/settings.ts";
import { UsageError } from "../../core/errors.ts";
import type { ProjectView } from "../../core/fold/views.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { ifGiven } from "../../core/operations/resolve.ts";
import type { Check } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { shellWord } from "../../core/text/shell.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import {
  about,
  commaList,
  fixUpOption,
  messagesOption,
  messagesWanted,
  readCommand,
  spaceCommand,
} from "../options.ts";
import { perform, show, write } from "../perform.ts";
import { byline, heading, ID, item, page, section, text } from "../show/layout.ts";
import { type ShownTarget, targetSections } from "../show/work.ts";

const MAX_DERIVED_NAME_LENGTH = 40;

export function define(project: Command): void {
  spaceCommand(project, "create", "Add a git repository to the space")
    .option("--name <name>", "by default the repository's name")
    .option("--git-url <url>", "by default the origin of the working copy you are in")
    .option("--default-branch <branch>", "by default whatever the repository's HEAD is")
    .option("--setup <command>", "what prepares a checkout; by default what its lockfiles imply")
    .option("--tool <name[@version]>", "install this too (repeatable)", names)
    .option("--env <name=value>", "set this variable, which is not secret (repeatable)", variables)
    .option("--service <name[@version]>", "postgres, redis or mysql (repeatable)", names)
    .option("--check <[name=]command>", "what to run on each implementation (repeatable)", checks)
    .option("--auto-review <types>", "have an agent review each artifact of these types", commaList)
    .addOption(fixUpOption("for each new request"))
    .examples(
      "radial project create --name app --git-url https://github.com/acme/app",
      "radial project create --setup 'npm ci' --check 'test=npm test' --auto-review implementation",
    )
    .action(async (options) => {
      const gitUrl = absolute(options.gitUrl ?? await originUrl());
      const name = options.name ??
        parseGitUrl(gitUrl).path.split("/").at(-1)!.replace(/\.git$/, "");
      await write("createProject", { ...options, name, gitUrl, ...lists(options) });
    });

  about("project", spaceCommand(project, "edit", "Change a project, as its author or an admin"))
    .option("--name <name>", "a new name")
    .option("--git-url <url>", "a new repository")
    .option("--default-branch <branch>", 'a new base branch; "" follows the repository')
    .option("--setup <command>", 'what prepares a checkout; "" for what its lockfiles imply')
    .option(
      "--tool <name[@version]>",
      "install this too, or at this version; @none leaves it out (repeatable)",
      names,
    )
    .option("--env <name=value>", "set this variable, which is not secret (repeatable)", variables)
    .option(
      "--service <name[@version]>",
      "start postgres, redis or mysql in each sandbox (repeatable)",
      names,
    )
    .option("--unset <name>", "remove a tool, variable or service that was set (repeatable)", names)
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
    .addOption(fixUpOption("for each new request, and 0 for none"))
    .examples(
      "radial project edit app --fix-up 2",
      "radial project edit app --check 'lint=npm run lint' --check 'test=npm test'",
      "radial project edit app --tool go@1.24 --service postgres --env APP_ENV=test",
      'radial project edit app --auto-review ""',
    )
    .action((project, options) => {
      const gitUrl = ifGiven(options.gitUrl, absolute);
      return write("editProject", { ...options, project, gitUrl, ...lists(options) });
    });

  readCommand(project, "env", "Show what a project's turns and checks are given, and why")
    .argument("[project]", "needed if the space has several")
    .option("--project <project>", "another way to give [project]")
    .examples("radial project env app")
    .action(async (given, options) => {
      const input = { ...options, project: given ?? options.project };
      const { output } = await perform("showProject", input);
      const found = await (await import("../environment.ts")).projectEnvironment(output);
      if (wantsJson()) return printResult(found, () => "");
      await printTable(found.parts, [
        text("kind", ({ kind }) => kind),
        text("what", ({ what }) => what),
        text("from", ({ source }) => source),
      ], "The repository asks for nothing beyond the image's everyday tools.");
      if (!found.test || output.checks.length > 0) return;
      const check = shellWord(`test=${found.test}`);
      notice(`To run its tests as a check: radial project edit ${output.id} --check ${check}`);
    });

  readCommand(project, "list", "List the space's projects")
    .examples("radial project list")
    .action(async (options) => {
      await printTable((await perform("showSpace", options)).output.projects, [
        ID,
        text("name", ({ name }) => name),
        text("repository", ({ gitUrl }) => gitUrl),
      ], "No projects yet. Add one with `radial project create`.");
    });

  readCommand(project, "show", "Show a project's settings, documents and thread")
    .argument("[project]", "needed if the space has several")
    .option("--project <project>", "another way to give [project]")
    .addOption(messagesOption())
    .examples("radial project show app")
    .action((given, options) =>
      show("showProject", {
        ...options,
        project: given ?? options.project,
        limit: messagesWanted(options.limit),
      }, projectPage)
    );
}

function lists(
  { check, tool, service }: { check?: Check[]; tool?: string[]; service?: string[] },
): { checks?: Check[]; tools?: string[]; services?: string[] } {
  return { checks: check, tools: tool, services: service };
}

/** `""` alone gives the empty list, which removes them all. */
function names(value: string, previous: string[] = []): string[] {
  return [...previous, ...value.split(/,(?=\s*[a-z])/i).filter((name) => name.trim())];
}

function variables(text: string, previous: Variable[] = []): Variable[] {
  if (text === "") return previous;
  const [, name, value] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageError(`--env ${text} has no value; give NAME=VALUE`);
  return [...previous, { name: name.trim(), value }];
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

function projectPage(index: SpaceIndex, project: ProjectView & ShownTarget): string {
  return page(
    heading(project.name, {
      id: project.id,
      repository: project.gitUrl,
      "default branch": project.defaultBranch,
      setup: project.setup,
      tools: project.tools?.join(", "),
      services: project.services?.join(", "),
      variables: project.env?.map(({ name }) => name).join(", "),
      "auto-review": project.autoReview.join(", "),
      "fix-ups": project.fixUp,
      author: byline(project),
      ref: formatRef(project),
    }),
    section(
      "Checks",
      project.checks.map(({ name, command }) => item(name !== command && `${name}:`, command)),
    ),
    ...targetSections(index, project),
  );
}
