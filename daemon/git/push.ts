import { type GitResult, tryGit } from "../../core/git/run.ts";
import type { Mirror } from "./mirror.ts";
import type { Remote } from "./remote.ts";

/** Keeps a working copy's files as they are, whatever its own settings say. */
const LOCAL_RECEIVER = "git -c receive.denyCurrentBranch=refuse receive-pack";

export interface Move {
  branch: string;
  /** Where it must be now. Absent: it must not exist. */
  from?: string;
  /** Absent: it is deleted. */
  to?: string;
  /** Variables under which git can read `to`, if the mirror lacks it. */
  objects?: Record<string, string | undefined>;
}

/** Moves one branch of the remote, unless someone else has moved it first. */
export function pushBranch(
  mirror: Mirror,
  { url, env }: Remote,
  { branch, from = "", to = "", objects }: Move,
  signal: AbortSignal,
): Promise<GitResult> {
  const ref = `refs/heads/${branch}`;
  return tryGit([
    "push",
    "--porcelain",
    "--no-follow-tags",
    "--no-signed",
    "--recurse-submodules=no",
    `--force-with-lease=${ref}:${from}`,
    // A partial clone may lack what a thin pack leaves out.
    ...url.startsWith("/") ? ["--no-thin", `--receive-pack=${LOCAL_RECEIVER}`] : [],
    url,
    `${to}:${ref}`,
  ], { cwd: "/", env: { ...env, ...objects, GIT_DIR: mirror.directory }, signal });
}
