// Merges that need no working tree. They take git 2.38.
import { GitError, type GitResult } from "./run.ts";

/** Runs git in one repository, with these further variables. */
export type Git = (args: string[], env?: Record<string, string>) => Promise<GitResult>;

/** The address on the commits that a daemon makes to keep a stack up to date. */
export const STACK_EMAIL = "stack@radial.invalid";

async function output(git: Git, args: string[], env?: Record<string, string>): Promise<string> {
  const { code, stdout, stderr } = await git(args, env);
  if (code !== 0) throw new GitError(args[0], stderr);
  return stdout.trim();
}

/** It is dated as its latest parent is, so every machine makes the same commit. */
export async function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const times = await output(git, ["show", "--no-patch", "--format=%ct", ...parents, "--"]);
  const date = `@${Math.max(...times.split("\n").map(Number))} +0000`;
  const env = Object.fromEntries(["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "Radial"],
    [`GIT_${who}_EMAIL`, STACK_EMAIL],
    [`GIT_${who}_DATE`, date],
  ]));
  const from = parents.flatMap((parent) => ["-p", parent]);
  return await output(git, ["commit-tree", "--no-gpg-sign", ...from, "-m", message, tree], env);
}

/** The tree that merging two commits gives, or nothing if they conflict. */
export async function mergedTree(
  git: Git,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const { code, stdout, stderr } = await git(["merge-tree", "--write-tree", ours, theirs]);
  const tree = /^[0-9a-f]{40,64}(?=\n)/.exec(stdout)?.[0];
  if (!tree) throw new GitError("merge-tree", stderr);
  return code === 0 ? tree : undefined;
}

/**
 * The tree that the change from `baseCommit` to `commit` gives on `onto`, or nothing if it conflicts.
 * History plays no part, so it is of no matter whether what lay under the change was squashed.
 */
export async function replay(
  git: Git,
  { baseCommit, commit }: { baseCommit: string; commit: string },
  onto: string,
): Promise<string | undefined> {
  const [ours, theirs] = await Promise.all(
    [onto, commit].map((each) => commitTree(git, `${each}^{tree}`, [baseCommit], "Replay")),
  );
  return await mergedTree(git, ours, theirs);
}
