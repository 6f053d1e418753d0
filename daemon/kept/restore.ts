// The sandbox's side of putting a bundle back.
import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { abortable } from "../../core/abortable.ts";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { GitError } from "../../core/git/run.ts";
import { INSIDE } from "../runner/layout.ts";
import type { Command, Sandbox } from "../runner/runner.ts";
import { type Git, unpack } from "./unpack.ts";

const MAX_OUTPUT_BYTES = 64 * 1024;
const MAX_COMMITS_SHOWN = 30;
const MAX_STATUS_LINES = 100;
const KILLED = 137;
const DISK_FULL = /No space left|quota exceeded|unable to write|Out of diskspace/i;

export interface Restoration {
  /** Whether the bundle had the folder. */
  folder: boolean;
  /** The unpushed commits and the changed files, as git lists them. */
  status?: string;
  /** Whether the checkout came with commits that the restored work lacks. */
  behind?: boolean;
}

/** Without `workdir`, only the folder is put back. */
export async function restoreIn(
  sandbox: Pick<Sandbox, "exec">,
  { bundle, folder, workdir }: { bundle: string; folder: string; workdir?: string },
  signal: AbortSignal,
): Promise<Restoration> {
  const scratch = `${INSIDE.writable}/.restoring`;
  const paths = { bundle: `${scratch}/bundle`, folder, spareIndex: `${scratch}/index` };
  const git = gitIn(sandbox, { cwd: workdir ?? scratch, env: {} }, signal);
  const receive = 'git init --quiet "$0" && cat >"$0/bundle"';
  try {
    const stdin = createReadStream(bundle);
    await runIn(sandbox, { argv: ["sh", "-c", receive, scratch], stdin }, signal)
      .finally(() => stdin.destroy());
    const start = workdir && await git(["rev-parse", "HEAD"]);
    const found = await unpack(git, paths);
    if (!start) return found;
    const [commits, files, lacking] = await Promise.all([
      git(["log", "--oneline", `-${MAX_COMMITS_SHOWN}`, "HEAD", "--not", "--remotes", "--"]),
      git(["status", "--short", "--branch"]),
      git(["rev-list", "-1", `HEAD..${start}`, "--"]),
    ]);
    const status = [commits, ...files.split("\n").slice(0, MAX_STATUS_LINES)].join("\n").trim();
    return { ...found, status, behind: lacking !== "" };
  } finally {
    await runIn(sandbox, { argv: ["rm", "-rf", scratch] }, signal);
  }
}

export function gitIn(
  sandbox: Pick<Sandbox, "exec">,
  { cwd, env }: Pick<Command, "cwd" | "env">,
  signal: AbortSignal,
): Git {
  return (args, more) =>
    runIn(sandbox, { argv: ["git", ...args], cwd, env: { ...env, ...more } }, signal);
}

/** Returns the start of what the program printed. A lost sandbox or a full disk is an `UnavailableError`. */
export async function runIn(
  sandbox: Pick<Sandbox, "exec">,
  command: Partial<Command> & Pick<Command, "argv">,
  signal: AbortSignal,
): Promise<string> {
  const [program, verb] = command.argv;
  const { stdout, stderr, exited } = sandbox.exec({ cwd: "/", env: {}, ...command });
  const [code, output, complaint] = await abortable(
    Promise.all([exited, beginningOf(stdout), beginningOf(stderr)]),
    signal,
  );
  if (code === 0) return output;
  if (code === KILLED || DISK_FULL.test(complaint)) {
    throw new UnavailableError(complaint.trim() || `${program} was killed`);
  }
  throw program === "git" ? new GitError(verb, complaint) : new RadialError(complaint.trim());
}

async function beginningOf(stream: AsyncIterable<Uint8Array>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of stream) {
    if (bytes.length < MAX_OUTPUT_BYTES) bytes = Buffer.concat([bytes, chunk]);
  }
  return bytes.toString("utf8", 0, MAX_OUTPUT_BYTES).trimEnd();
}
