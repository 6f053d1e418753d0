import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { attach } from "../../core/actions/attach.ts";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice } from "../../core/command/output.ts";
import { ControlClient } from "../../core/control/client.ts";
import { UsageError } from "../../core/errors.ts";
import { isUndecided } from "../../core/fold/attempts.ts";
import type { ProjectView, RequestView } from "../../core/fold/views.ts";
import { currentCheckout, hasUncommittedChanges } from "../../core/git/checkout.ts";
import { readRequest } from "../../core/operations/resolve.ts";
import { readStdin } from "../../core/text/input.ts";
import { shellWord } from "../../core/text/shell.ts";
import { readUploads } from "../../core/text/uploads.ts";
import {
  chooseSpace,
  openForWriting,
  openWorkspace,
  type ScopeOptions,
  type WritingScope,
} from "../scope.ts";
import { followAttempts } from "./attempts.ts";
import { awaitStart, requireAgent } from "./daemon.ts";
import { findPlace } from "./place.ts";
import { report } from "./report.ts";
import { followRounds } from "./rounds.ts";
import * as steps from "./steps.ts";

const MAX_TEXT_BYTES = 100_000;
/** `git status` reads every file, which would slow the turn's start. */
const STATUS_DELAY_MS = 250;

export interface RunOptions extends ScopeOptions {
  type?: string;
  project?: string;
  base?: string;
  agent?: string;
  model?: string;
  effort?: string;
  fixUp?: number;
  attempts?: number;
  attach?: string[];
  implement?: string;
  revise?: string;
  reply?: string;
  follow?: string;
  dataDir?: string;
  /** For an implementation's checks. */
  wait: boolean;
}

export async function run(words: string[], options: RunOptions): Promise<void> {
  const typed = await readText(words, options);
  const files = await readUploads(options.attach ?? []);
  const signal = interruptSignal();
  const { directory } = openWorkspace();
  const control = new ControlClient(directory);
  const open = async (): Promise<{ scope: WritingScope; project?: ProjectView }> => {
    const named = options.implement ?? options.revise ?? options.reply ?? options.follow;
    const place = named === undefined ? await findPlace(options) : undefined;
    const scope = await openForWriting(
      { ...options, space: place?.space.uri ?? options.space },
      named,
    );
    if (options.follow === undefined) await requireAgent(control, scope);
    return { scope, project: place?.project };
  };
  const { scope, project } = await open().catch(async (error) => {
    if (error instanceof UsageError || !await awaitStart(control, directory, signal)) throw error;
    return await open();
  });

  const since = Date.now();
  const { context, body: text } = attach(scope, files, typed);
  const { base, agent: profile, model, effort, fixUp, attempts } = options;
  const asked = { text, base, fixUp, attempts, choice: { profile, model, effort } };
  const uri = project
    ? await steps.ask(context, project, { ...asked, type: options.type ?? "plan" })
    : await continueWith(context, options, asked);
  introduce(scope, uri);
  const warned = warnOfChanges(scope, scope.index.request(uri)!).catch(() => {});
  const watching = {
    uri,
    since,
    signal,
    replied: options.reply !== undefined,
    waited: options.wait,
  };
  const flags = await flagsFor(scope, options);
  if (isUndecided(scope.index.request(uri)!)) await followAttempts(scope, control, watching, flags);
  else report(scope, await followRounds(scope, control, watching).finally(() => warned), flags);
}

async function readText(words: string[], options: RunOptions): Promise<string | undefined> {
  if (options.follow !== undefined && words.length > 0) {
    throw new UsageError("--follow takes no text; leave it out");
  }
  const optional = (options.follow ?? options.implement) !== undefined;
  const piped = words.join() === "-" || (words.length === 0 && !optional && !isatty(0));
  const text = (piped ? await readStdin() : words.join(" ")).trim();
  if (new TextEncoder().encode(text).length > MAX_TEXT_BYTES) {
    throw new UsageError(
      `the text is over ${MAX_TEXT_BYTES} bytes; commit it as a file, and name that file`,
    );
  }
  if (text || optional || options.revise !== undefined) return text || undefined;
  const example = options.reply !== undefined
    ? `--reply ${options.reply} "your reply"`
    : '"Add dark mode"';
  throw new UsageError(`say what you want, as in \`radial run ${example}\``);
}

async function continueWith(
  scope: WritingScope,
  { implement, revise, reply, follow }: RunOptions,
  asked: steps.Asked,
): Promise<string> {
  if (implement !== undefined) return await steps.implement(scope, implement, asked);
  if (revise !== undefined) return await steps.revise(scope, revise, asked);
  if (reply !== undefined) return await steps.reply(scope, reply, asked.text);
  return readRequest(scope.index, follow!).uri;
}

function introduce({ index }: WritingScope, uri: string): void {
  const { id, type, targetTitle, base, folder } = index.request(uri)!;
  const space = index.space();
  const where = `the ${space.private ? "private" : "public"} space ${space.name}`;
  notice(`Request ${id}: ${type} for "${targetTitle}"${base ? ` on ${base}` : ""}, in ${where}.`);
  if (folder) notice(`The agent is told that it was made from ${folder}/.`);
}

async function warnOfChanges(
  { index }: WritingScope,
  { project, state }: RequestView,
): Promise<void> {
  if (state !== "open") return;
  await sleep(STATUS_DELAY_MS);
  const checkout = await currentCheckout();
  const here = checkout.root === index.project(project)?.gitUrl;
  if (here && await hasUncommittedChanges(checkout)) {
    notice("The agent sees what is committed, not your other changes.");
  }
}

async function flagsFor({ workspace, index }: WritingScope, options: RunOptions): Promise<string> {
  const { uri, id } = index.space();
  const usual = await chooseSpace(workspace, {}).catch(() => undefined);
  const flags = {
    space: usual === uri ? undefined : id,
    profile: options.profile,
    "data-dir": options.dataDir && process.env.RADIAL_DATA_DIR,
  };
  return Object.entries(flags).map(([name, value]) => value ? ` --${name} ${shellWord(value)}` : "")
    .join("");
}
