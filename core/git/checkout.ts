// The checkout that a command is run in, and what an agent would be given of it.
import { RadialError } from "../errors.ts";
import { reasonIn, tryGit } from "./run.ts";

export interface Checkout {
  /** The top of the working tree, with links resolved. Each worktree has its own. */
  root: string;
  commit: string;
  /** Absent when HEAD is detached. */
  branch?: string;
}

/** Throws the remedy unless the current directory is in a checkout that has a commit. */
export async function currentCheckout(): Promise<Checkout> {
  const [top, head, branch] = await Promise.all([
    tryGit(["rev-parse", "--show-toplevel"]),
    tryGit(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]),
    tryGit(["branch", "--show-current"]),
  ]);
  if (top.code !== 0) {
    throw new RadialError(
      /not a git repository|must be run in a work tree/.test(top.stderr)
        ? "this directory is not in a git checkout; change to one, or make one with `git init`"
        : `git cannot read this checkout: ${reasonIn(top.stderr)}`,
    );
  }
  const root = top.stdout.replace(/\n$/, "");
  if (head.code !== 0) {
    throw new RadialError(
      `${root} has no commits, and agents work from commits; make one with \`git commit\``,
    );
  }
  return { root, commit: head.stdout.trim(), branch: branch.stdout.trim() || undefined };
}

/** Reads without refreshing git's index, so that nothing in the checkout is written. */
export async function hasUncommittedChanges({ root }: Checkout): Promise<boolean> {
  const args = ["--no-optional-locks", "status", "--porcelain"];
  return (await tryGit(args, { cwd: root })).stdout !== "";
}
