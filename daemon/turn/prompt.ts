import { isBuiltInTurn } from "../../core/fold/rules.ts";
import type { RequestView, TypeView } from "../../core/fold/views.ts";
import { quote } from "./quote.ts";

/** About 100,000 tokens. A longer bundle would crowd out the work, so the agent reads it in parts. */
export const MAX_INLINE_BUNDLE_LENGTH = 400_000;

export interface PromptParts {
  request: RequestView;
  /** Absent for a review or an answer, which are not in the registry. */
  type?: TypeView;
  bundle: string;
  bundlePath: string;
  /** For a resumed conversation: the bundle's entries that it has not been given. */
  news?: string;
  /** The turn's limits, in words. */
  allowance: string;
  /** The forge's steps. For an implementation they end with the command that submits. */
  forge: string;
  /** What is unusual about the checkout. These name paths that anyone may have chosen. */
  checkoutNotes?: string[];
  /** What became of earlier attempts, and where their work is. */
  earlier?: string;
  /** Whether the checkout can be written to. */
  writable?: boolean;
  /** What is installed, and how the setup went. */
  environment?: string[];
}

const READ_ONLY = "The repository is in your working directory, read-only. Copy it to /tmp if " +
  "you need to build it.";
const SCRATCH = "The repository is in your working directory. You can build it and run its " +
  "tests there, but your changes to it are discarded.";
const DRAFTS = "Write your drafts in /work/notes, which is kept if this turn is cut short.";

const REVIEW =
  `Review the artifact under "Subject" in the bundle against what was asked of it. If it
names a commit, that commit is checked out. Check its claims against the code. Request changes only
for what must be fixed, and make each finding specific enough to act on.

Submit your verdict, \`approve\` or \`request_changes\`:

    radial review submit --verdict approve --body-file /work/notes/review.md --findings-file /work/notes/findings.json

The findings file is optional. It holds a JSON array of objects with \`severity\` (\`info\`, \`warning\` or
\`error\`) and \`body\`, and with \`path\` and \`line\` where they apply. Add \`endLine\` for a range, and
\`suggestion\` for the text that should replace those lines. A line with no path is one of the
artifact's own text. A place that does not exist is refused.`;

const ANSWER =
  `Answer the question under "Request" in the bundle, or the message under "Subject" if there
is one. Look in the code before you rely on memory. Your reply is posted in the thread, so keep it
as short as the question allows, and say what you could not establish.

    radial answer submit --body-file /work/notes/answer.md`;

const SUBMIT_DOCUMENT = `Submit the whole document as Markdown, with a title of a few words:

    radial artifact submit --title "<title>" --body-file /work/notes/artifact.md`;

const PROPOSE_TASKS =
  `If the work is too large for one pull request, also split it into tasks, by adding
\`--tasks-file /work/notes/tasks.json\`. The file holds a JSON array of objects with a short \`key\`, a
\`title\`, a \`body\` that says what to do, and \`after\`, the keys of the tasks whose code it needs. Each
task goes to an agent that has this plan, and must pass the project's checks by itself. Tasks that
do not follow one another run at once, so keep them to different files. A revision proposes only the
tasks that it lists again. Propose none for work that one pull request can hold.`;

const IMPLEMENT = `The repository is in your working directory, on the branch reserved for this work
($RADIAL_BRANCH). Run the project's checks before you submit. Keep scratch files, such as your
summary, under /tmp.`;

const REVISE =
  `You are revising the artifact under "Previous version". Deal with each of its reviews and
failed checks, or say why not. What you submit replaces it, so it must stand alone.

Each finding and comment has an id. Answer every one that is still open when you submit, by adding
\`--addressed "ID: what you did"\` or \`--declined "ID: why not"\` to the command once for each.`;

const NETWORK = "You reach the network only through the proxy in HTTPS_PROXY, which allows the " +
  "usual package registries. A 403 from it means that the operator has not allowed that host: do " +
  "without it, or name the host in what you hand in.";

const RESUMED = "You are continuing your conversation in a new container. What you had running " +
  "or left in /tmp is gone, and files may have changed, so read them again before you edit them.";

/** The harness's first message. What every turn of a type shares is first, for providers' caches. */
export function buildPrompt(parts: PromptParts): string {
  const { request, bundle, news, bundlePath } = parts;
  return [
    `# Radial turn: ${request.type.replace(/\s/g, " ")}`,
    "You are working on one request from a team, alone in a container that is discarded " +
    "afterwards. Nobody reads what you print. Your work counts only if you hand it in with the " +
    "`radial` command below. It succeeds once and ends the turn; if it refuses, fix what it names " +
    "and run it again. If the team writes while you work, that comes to you as a further message.",
    parts.allowance,
    NETWORK,
    "To find what the team decided or discussed elsewhere, run `radial search <words>`.",
    "If you cannot go on without a person's decision, ask instead of guessing. The request then " +
    "waits for a reply, which a later turn finds in the thread:",
    '    radial message post --body "<your question>"',
    "To show a screenshot or another file with what you hand in, add `--attach FILE`.",
    ...task(parts),
    !isBuiltInTurn(request.type) &&
    "If you find that nothing needs changing, that is a result too. Do not invent work:\n\n" +
      '    radial artifact submit --unchanged --body "<why, and how you checked>"',
    !request.producesCode && `${parts.writable ? SCRATCH : READ_ONLY} ${DRAFTS}`,
    ...parts.environment ?? [],
    // From here on it differs from one request to the next.
    parts.forge,
    !isBuiltInTurn(request.type) && request.revises && REVISE,
    request.assignee &&
    "If the request should not be done at all, say why with `radial message post --decline --body`.",
    parts.checkoutNotes?.length &&
    `About the checkout:\n\n${quote(parts.checkoutNotes.join("\n"))}`,
    news !== undefined && RESUMED,
    parts.earlier,
    news !== undefined && news.length <= MAX_INLINE_BUNDLE_LENGTH
      ? `The request follows, with whatever is new or changed in the bundle since you last had it. ` +
        `The whole bundle is at ${bundlePath}.\n\n${news}`
      : bundle.length <= MAX_INLINE_BUNDLE_LENGTH
      ? `The bundle follows. It is also at ${bundlePath}.\n\n${bundle}`
      : `Begin by reading the bundle at ${bundlePath}. It is long: \`grep -n '^##'\` lists its parts.`,
  ].filter(Boolean).join("\n\n");
}

function task({ request, type }: PromptParts): (string | false | undefined)[] {
  if (request.type === "review") return [REVIEW];
  if (request.type === "answer") return [ANSWER];
  return [
    `Produce what "Request" in the bundle asks for, for the ${request.goal ? "goal" : "project"} ` +
    "described there.",
    type?.instructions &&
    `The space's admins define this type of artifact so:\n\n${quote(type.instructions)}`,
    request.producesCode ? IMPLEMENT : SUBMIT_DOCUMENT,
    request.type === "plan" && request.goal && PROPOSE_TASKS,
  ];
}
