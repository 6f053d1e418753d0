// What can be read of a project's repository when it is a path on this machine.
import { spawnSync } from "node:child_process";
import type { Base } from "../fold/views.ts";
import { isReservedBranch } from "./branch.ts";
import { tryGit } from "./run.ts";

/** How far back to look for the branch that someone left to try an agent's. */
const MAX_SWITCHES = 10;
/** Git fails in a directory that has been deleted, as a daemon's own can be. */
const ELSEWHERE = { cwd: "/" };

async function ask(path: string, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(["-C", path, ...args], ELSEWHERE);
  return code === 0 ? stdout.trim() : undefined;
}

/** `branch`, or else what is checked out, with its commit. Nothing if no repository is there. */
export async function localBase(path: string, branch?: string): Promise<Base | undefined> {
  const read = async (revision: string): Promise<Base | undefined> => {
    const lines = await ask(path, "rev-parse", revision, "--symbolic-full-name", revision, "--");
    const [baseCommit, name = ""] = lines?.split("\n") ?? [];
    return baseCommit ? { base: /^refs\/heads\/(.+)/.exec(name)?.[1], baseCommit } : undefined;
  };
  const head = await read("HEAD");
  if (head === undefined) return undefined;
  if (branch !== undefined) return await read(`refs/heads/${branch}`) ?? { base: branch };
  if (head.base !== undefined && !isReservedBranch(head.base)) return head;
  if (head.base === undefined) {
    // Detached, perhaps by `radial artifact checkout --detach`.
    const listing = ["for-each-ref", "--points-at=HEAD", "--format=%(refname:strip=2)"];
    const here = (await ask(path, ...listing, "refs/heads"))?.split("\n").filter(Boolean) ?? [];
    if (here.length === 0 || !here.every(isReservedBranch)) return head;
  }
  for (let back = 1; back <= MAX_SWITCHES; back++) {
    const left = await read(`@{-${back}}`);
    if (left?.base !== undefined && !isReservedBranch(left.base)) return left;
  }
  return undefined;
}

/** The root of the history that is checked out. */
export async function firstCommitOf(path: string): Promise<string | undefined> {
  return await ask(path, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--");
}

/** Whether the repository at `path` is the one that began with `firstCommit`, if that is known. */
export function isRepository(path: string, firstCommit: string | undefined): boolean {
  return firstCommit === undefined ||
    spawnSync("git", ["-C", path, "cat-file", "-e", firstCommit], ELSEWHERE).status === 0;
}
