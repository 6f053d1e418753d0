import { UsageError } from "../core/errors.ts";
import type { Upload } from "../core/records/attachment.ts";
import type { SidecarCall, SidecarCalls, SidecarSearch } from "../core/sidecar/calls.ts";
import type { Response } from "../core/records/types.ts";
import { parseResponses } from "../core/text/responses.ts";
import { readTextFile } from "../core/text/input.ts";
import { BETWEEN_VALUES, type Flags, type FlagSpec } from "./flags.ts";

export interface Command<C extends SidecarCall = SidecarCall> {
  verb: string;
  summary: string;
  flags: Record<string, FlagSpec>;
  examples: string[];
  content(flags: Flags): Promise<SidecarCalls[C]>;
}

const COMMON_FLAGS: Record<string, FlagSpec> = {
  body: { value: "TEXT", help: "the text, in Markdown" },
  "body-file": { value: "FILE", help: "read the text from a file; - is stdin" },
  attach: {
    value: "FILE",
    repeatable: true,
    help: "a screenshot or other file to show with it, up to 5 MiB (repeatable)",
  },
  json: { help: "print the daemon's reply as JSON" },
};

/** Keyed by noun, which is also the name of the call. */
export const COMMANDS: { [C in SidecarCall]: Command<C> } = {
  artifact: {
    verb: "submit",
    summary: "Hand in the plan, implementation or document that you were asked for.",
    flags: {
      title: { value: "TEXT", help: "a short phrase that names it (required)" },
      branch: { value: "NAME", help: "implementations: the branch that you pushed" },
      commit: { value: "SHA", help: "implementations: the full id of its last commit" },
      pr: { value: "URL", help: "implementations: the pull request, if you opened one" },
      "tasks-file": {
        value: "FILE",
        help: 'plans: a JSON array of {"key", "title", "body", "after"?: [keys]}',
      },
      addressed: {
        value: "ID[: NOTE]",
        repeatable: true,
        help: "revisions: a comment that this version deals with, and how (repeatable)",
      },
      declined: {
        value: "ID: WHY",
        repeatable: true,
        help: "revisions: a comment that you did not act on, and why (repeatable)",
      },
      unchanged: { help: "nothing needs changing; the text says why, and no title is needed" },
      ...COMMON_FLAGS,
    },
    examples: [
      `--unchanged --body "main already retries; see src/fetch.ts."`,
      `--title "Cache the index" --body-file /tmp/plan.md`,
      `--title "Cache the index" --body-file /tmp/summary.md \\\n` +
      `    --branch "$RADIAL_BRANCH" --commit "$(git rev-parse HEAD)"`,
    ],
    async content(flags) {
      const [branch, commit, pr] = ["branch", "commit", "pr"].map((name) => optional(flags, name));
      const responses = responsesIn(flags);
      if (!flags.has("unchanged")) {
        const title = required(flags, "title");
        const file = flags.get("tasks-file");
        const body = await requiredBody(flags);
        const tasks = file === undefined
          ? undefined
          : await (await import("../core/text/tasks.ts")).readTasksFile(file);
        return { title, body, branch, commit, pr, tasks, responses };
      }
      if (flags.has("tasks-file")) {
        throw new UsageError("--unchanged hands in no new tasks; leave out one of the two");
      }
      if (branch ?? commit ?? pr) {
        throw new UsageError("--unchanged hands in no work; leave out --branch, --commit and --pr");
      }
      return {
        unchanged: true,
        title: optional(flags, "title"),
        body: await requiredBody(flags),
        responses,
      };
    },
  },
  review: {
    verb: "submit",
    summary: "Hand in your verdict, if you were asked for a review.",
    flags: {
      verdict: { value: "VERDICT", help: "approve or request_changes (required)" },
      "findings-file": {
        value: "FILE",
        help:
          'a JSON array of {"severity": "info"|"warning"|"error", "body", "path"?, "line"?, "endLine"?, "suggestion"?}',
      },
      ...COMMON_FLAGS,
    },
    examples: [
      `--verdict approve --body "The tests cover both paths."`,
      `--verdict request_changes --findings-file /tmp/findings.json`,
    ],
    async content(flags) {
      const verdict = required(flags, "verdict").toLowerCase().replace(/[- ]/, "_");
      if (verdict !== "approve" && verdict !== "request_changes") {
        const given = JSON.stringify(flags.get("verdict"));
        throw new UsageError(`${given} is not a verdict; use approve or request_changes`);
      }
      const file = flags.get("findings-file");
      if (file === "-" && flags.get("body-file") === "-") {
        throw new UsageError("only one of the files can be stdin; name a file for the other");
      }
      const findings = file === undefined
        ? undefined
        : await (await import("../core/text/findings.ts")).readFindingsFile(file);
      return { verdict, body: await body(flags) || undefined, findings };
    },
  },
  answer: {
    verb: "submit",
    summary: "Hand in your reply, if you were asked a question in a thread.",
    flags: COMMON_FLAGS,
    examples: [`--body-file /tmp/answer.md`],
    content: async (flags) => ({ body: await requiredBody(flags) }),
  },
  message: {
    verb: "post",
    summary: "If you cannot finish, ask the requester a question, or decline.",
    flags: {
      decline: { help: "give the request up for good; the text says why" },
      ...COMMON_FLAGS,
    },
    examples: [
      `--body "Should the cache survive a restart?"`,
      `--decline --body "This repository has no such service."`,
    ],
    content: async (flags) => ({
      body: await requiredBody(flags),
      decline: flags.has("decline") || undefined,
    }),
  },
};

export const SEARCH: Omit<Command, "content"> = {
  verb: "TEXT",
  summary: "Find earlier plans, decisions, reviews and messages. Every word must occur.",
  flags: {
    kind: { value: "KIND", help: "only goal, request, artifact, review, message or check" },
    type: { value: "TYPE", help: "only work of this type, such as plan or adr" },
    limit: { value: "COUNT", help: "list at most this many, up to 50" },
    full: { help: "print whole texts, not excerpts" },
    json: COMMON_FLAGS.json,
  },
  examples: ["--type adr", "--full --limit 1"],
};

export function searchFor(words: string[], flags: Flags): SidecarSearch {
  const [kind, type, limit] = ["kind", "type", "limit"].map((name) => optional(flags, name));
  return {
    text: words.join(" "),
    kind: kind?.toLowerCase(),
    type,
    limit: limit === undefined ? undefined : Number(limit),
    full: flags.has("full"),
  };
}

export async function attachments(flags: Flags): Promise<Upload[] | undefined> {
  const paths = flags.get("attach")?.split(BETWEEN_VALUES);
  return paths && await (await import("../core/text/uploads.ts")).readUploads(paths);
}

function responsesIn(flags: Flags): Response[] | undefined {
  const given = (name: string): string[] | undefined => flags.get(name)?.split(BETWEEN_VALUES);
  return parseResponses({ addressed: given("addressed"), declined: given("declined") });
}

function optional(flags: Flags, name: string): string | undefined {
  return flags.get(name)?.trim() || undefined;
}

function required(flags: Flags, name: string): string {
  const value = optional(flags, name);
  if (!value) throw new UsageError(`--${name} is missing or blank; give it a value`);
  return value;
}

async function body(flags: Flags): Promise<string | undefined> {
  const file = flags.get("body-file");
  if (file === undefined) return flags.get("body");
  if (flags.has("body")) throw new UsageError("--body and --body-file are both given; keep one");
  return await readTextFile(file);
}

async function requiredBody(flags: Flags): Promise<string> {
  const text = await body(flags);
  if (text?.trim()) return text;
  throw new UsageError("the text is missing or blank; give --body TEXT or --body-file FILE");
}
