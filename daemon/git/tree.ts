import { execFile } from "node:child_process";
import { appendFile, chmod, mkdir, mkdtemp, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { FileChange } from "../../core/git/files.ts";
import { type Environment, type GitOptions, runGit, tryGit } from "../../core/git/run.ts";
import { removeTree } from "../remove-tree.ts";
import { formatConfig, type GitSetting, isolated, withConfig } from "./environment.ts";
import type { Mirror } from "./mirror.ts";
import { formatRefs, type Refs } from "./refs.ts";
import { type Snapshot, type Tip } from "./snapshot.ts";
import { checkTreeSize } from "./transfer.ts";

const SHA256_DIGITS = 64;
const ATTRIBUTES = ":(glob,icase)**/.gitattributes";
const INCLUDED = "checkout-config";

export interface Owner {
  uid: number;
  gid: number;
}

/** A checkout that no sandbox could write to yet, which is what makes it safe to run git in. */
export interface Tree {
  dir: string;
  commit: string;
  /** Whether its attributes hand any file to Git LFS. */
  lfs: boolean;
}

/** A tree, and the refs whose history it holds. */
export interface MirroredTree extends Tree {
  seen: Snapshot;
}

export interface Checkout extends Tree {
  /** The branch that the work starts from and is merged into. */
  base: string;
  /** That branch's head. */
  baseCommit: string;
  /** Where configuration that runs is read from: `baseCommit`, unless that is an agent's work. */
  trusted: string;
  /** Whether `commit` is `trusted`, and so holds no agent's unmerged work. */
  atBase: boolean;
  /** What the agent and the operator should know of it, such as a submodule that is missing. */
  notes: string[];
  /** Where its commits can be read, if it is in a sandbox already. */
  gitDir?: string;
  /** Where it was moved from, so that what is known of that commit need not be read again. */
  since?: { commit: string; changes: FileChange[] };
  /** Takes `dir` back for another turn. Only for a directory that nothing could write to. */
  giveBack?(): void;
}

/** What a checkout's refs say. Without `branch`, its HEAD is detached. */
export interface Position {
  snapshot: Snapshot;
  base?: Tip;
  branch?: string;
}

/** The files are those of the first of `commits`. The others can be read there too. */
export async function createTree(
  mirror: Mirror,
  commits: string[],
  owner: Owner | undefined,
  signal: AbortSignal,
): Promise<MirroredTree> {
  const [commit] = commits;
  const dir = await newDirectory(mirror);
  try {
    for (const path of ["objects/pack", "refs/heads", "refs/remotes/origin", "info", "hooks"]) {
      await mkdir(join(dir, ".git", path), { recursive: true });
    }
    await writeFile(join(dir, ".git", "HEAD"), `${commit}\n`);
    await writeFile(join(dir, ".git", "config"), configFor(commit));
    await writeFile(join(dir, ".git", "packed-refs"), "");
    await writeFile(join(dir, ".git", "refs/remotes/origin/HEAD"), `${commit}\n`);
    const seen = await mirror.copyPacks(join(dir, ".git"), commits);
    const lfs = await writeFiles(mirror, dir, commit, signal);
    await handTo(owner, dir, signal);
    return { dir, commit, lfs, seen };
  } catch (error) {
    await removeTree(dir);
    throw error;
  }
}

/**
 * Brings a tree's history up to date, and rewrites only the files that differ. Attributes decide
 * how every file is written, so if they differ a new tree takes its place. One that fails is removed.
 */
export async function moveTree(
  mirror: Mirror,
  tree: Tree,
  commits: string[],
  owner: Owner | undefined,
  signal: AbortSignal,
): Promise<MirroredTree> {
  const [{ dir }, [commit]] = [tree, commits];
  try {
    const moves = commit !== tree.commit;
    const compare = ["diff-tree", "-r", "--quiet", tree.commit, commit, "--", ATTRIBUTES];
    const move = async (): Promise<Snapshot> => {
      const seen = await mirror.copyPacks(join(dir, ".git"), commits);
      if (!moves) return seen;
      // Git rereads every file that is as new as the index. Nothing has touched these since.
      const later = new Date(Date.now() + 2000);
      await utimes(join(dir, ".git", "index"), later, later);
      await readTree(mirror, dir, commit, signal);
      return seen;
    };
    // If the old commit cannot even be compared, moving may fail too, which then does not matter.
    const moving = move();
    const [attributes] = await Promise.all([
      moves ? mirror.tryGit(compare, { signal }) : undefined,
      moving.catch(() => {}),
    ]);
    if (attributes && attributes.code !== 0) {
      return (await Promise.all([createTree(mirror, commits, owner, signal), removeTree(dir)]))[0];
    }
    const seen = await moving;
    await handTo(owner, moves ? dir : join(dir, ".git"), signal);
    return { ...tree, commit, seen };
  } catch (error) {
    await removeTree(dir);
    throw error;
  }
}

/** Writes the refs by hand, over files that exist already: no process, and no change of owner. */
export async function position({ dir, commit }: Tree, at: Position): Promise<void> {
  const files = Object.entries(refFiles(commit, at));
  await Promise.all(files.map(([name, text]) => writeFile(join(dir, ".git", name), text)));
}

/** By their paths in `.git`. */
export function refFiles(
  commit: string,
  { snapshot, base, branch }: Position,
): Record<string, string> {
  const refs: Refs = new Map();
  for (const [name, id] of snapshot.branches) {
    if (name !== "HEAD") refs.set(`refs/remotes/origin/${name}`, id);
  }
  for (const [name, id] of snapshot.tags) refs.set(`refs/tags/${name}`, id);
  for (const kind of base ? ["heads", "remotes/origin"] : []) {
    refs.set(`refs/${kind}/${base!.name}`, base!.commit);
  }
  if (branch !== undefined) refs.set(`refs/heads/${branch}`, commit);
  return {
    "HEAD": branch === undefined ? `${commit}\n` : `ref: refs/heads/${branch}\n`,
    "packed-refs": formatRefs(refs),
    ...base && { "refs/remotes/origin/HEAD": `ref: refs/remotes/origin/${base.name}\n` },
  };
}

/** How to read a checkout's commits, before a sandbox could write to it. */
export function inHistory({ dir, gitDir }: Checkout, signal: AbortSignal): GitOptions {
  return { cwd: "/", env: { ...isolated(), GIT_DIR: gitDir ?? join(dir, ".git") }, signal };
}

/** How to run git in a tree, whoever owns its files. */
export function inTree(dir: string, signal: AbortSignal): GitOptions & { env: Environment } {
  const place = { GIT_DIR: join(dir, ".git"), GIT_WORK_TREE: dir };
  return { cwd: dir, env: { ...isolated(), ...place }, signal };
}

/** Adds settings that depend on the commit. `.git/config` stays the same for every checkout. */
export function configure({ dir }: Tree, settings: GitSetting[]): Promise<void> {
  return appendFile(join(dir, ".git", INCLUDED), formatConfig(settings));
}

/** Not `mkdtemp`'s mode, since a sandbox's user must be able to enter it. */
async function newDirectory(mirror: Mirror): Promise<string> {
  const dir = await mkdtemp(join(mirror.scratch, "tree-"));
  await chmod(dir, 0o755);
  return dir;
}

/** It names no URL: a turn's own settings say where `origin` is. */
export function configFor(commit: string): string {
  const sha256 = commit.length === SHA256_DIGITS;
  return [
    "[core]",
    `repositoryformatversion = ${sha256 ? 1 : 0}`,
    "logallrefupdates = true",
    // The index must stay valid when the files change owner or are copied into a pod.
    "trustctime = false",
    "checkStat = minimal",
    '[remote "origin"]',
    "fetch = +refs/heads/*:refs/remotes/origin/*",
    "[include]",
    `path = ${INCLUDED}`,
    ...sha256 ? ["[extensions]", "objectformat = sha256"] : [],
    "",
  ].join("\n");
}

/** Fills an empty tree, and returns whether it uses Git LFS. */
async function writeFiles(
  mirror: Mirror,
  dir: string,
  commit: string,
  signal: AbortSignal,
): Promise<boolean> {
  const [lfs] = await Promise.all([
    usesLfs(commit, inTree(dir, signal)),
    readTree(mirror, dir, commit, signal),
  ]);
  return lfs;
}

export async function usesLfs(commit: string, options: GitOptions): Promise<boolean> {
  const args = ["grep", "--quiet", "-E", "^[^#].*[[:space:]]filter=lfs", commit, "--", ATTRIBUTES];
  return (await tryGit(args, options)).code === 0;
}

async function readTree(
  { maxBytes }: Mirror,
  dir: string,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const options = inTree(dir, signal);
  const env = withConfig(options.env, { "checkout.workers": "0" });
  await checkTreeSize(commit, maxBytes, options);
  await runGit(["read-tree", "--reset", "-u", commit], { ...options, env });
}

export async function handTo(
  owner: Owner | undefined,
  dir: string,
  signal: AbortSignal,
): Promise<void> {
  if (owner === undefined) return;
  await promisify(execFile)("chown", ["-RhP", `${owner.uid}:${owner.gid}`, dir], { signal });
}
