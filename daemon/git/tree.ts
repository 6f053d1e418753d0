import { execFile } from "node:child_process";
import { chmod, mkdir, mkdtemp, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { runGit, tryGit } from "../../core/git/run.ts";
import { removeTree } from "../remove-tree.ts";
import { isolated, withConfig } from "./environment.ts";
import { canBeDefault, type Mirror, type Snapshot } from "./mirror.ts";
import { checkTreeSize, transfer } from "./transfer.ts";

const SHA256_DIGITS = 64;

export interface Owner {
  uid: number;
  gid: number;
}

/** A checkout that no sandbox could write to yet, which is what makes it safe to run git in. */
export interface Tree {
  dir: string;
  commit: string;
}

export interface Checkout {
  /** A fresh directory that the caller now owns, or must remove. */
  dir: string;
  commit: string;
  /** The project's default branch, as discovered. */
  base: string;
  /** Whether `commit` is that branch's head, and so holds nobody's unmerged work. */
  atBase: boolean;
  /** Takes `dir` back for another turn. Only for a directory that nothing could write to. */
  giveBack?(): void;
}

/** What a checkout's refs say. Without `branch`, its HEAD is detached. */
export interface Position {
  snapshot: Snapshot;
  base: string;
  branch?: string;
}

export async function createTree(
  mirror: Mirror,
  commit: string,
  owner: Owner | undefined,
  signal: AbortSignal,
): Promise<Tree> {
  const dir = await newDirectory(mirror);
  try {
    for (const path of ["objects/pack", "refs/heads", "refs/remotes/origin", "info", "hooks"]) {
      await mkdir(join(dir, ".git", path), { recursive: true });
    }
    await writeFile(join(dir, ".git", "HEAD"), `${commit}\n`);
    await writeFile(join(dir, ".git", "config"), configFor(commit));
    await writeFile(join(dir, ".git", "packed-refs"), "");
    await writeFile(join(dir, ".git", "refs/remotes/origin/HEAD"), "");
    await mirror.copyPacks(join(dir, ".git"));
    await readTree(mirror, dir, commit, signal);
    await handTo(owner, dir, signal);
    return { dir, commit };
  } catch (error) {
    await removeTree(dir);
    throw error;
  }
}

/** Brings a tree's history up to date, and rewrites only the files that differ at `commit`. */
export async function moveTree(
  mirror: Mirror,
  tree: Tree,
  commit: string,
  owner: Owner | undefined,
  signal: AbortSignal,
): Promise<void> {
  await mirror.copyPacks(join(tree.dir, ".git"));
  if (commit !== tree.commit) {
    // Git rereads every file that is as new as the index. Nothing has touched these since.
    const later = new Date(Date.now() + 2000);
    await utimes(join(tree.dir, ".git", "index"), later, later);
    await readTree(mirror, tree.dir, commit, signal);
    await handTo(owner, tree.dir, signal);
    tree.commit = commit;
  } else await handTo(owner, join(tree.dir, ".git"), signal);
}

/** Writes the refs by hand, over files that exist already: no process, and no change of owner. */
export async function position(tree: Tree, { snapshot, base, branch }: Position): Promise<void> {
  const refs = new Map([[`refs/heads/${base}`, snapshot.branches.get(base)]]);
  if (branch !== undefined) refs.set(`refs/heads/${branch}`, tree.commit);
  for (const [name, id] of snapshot.branches) {
    if (name !== "HEAD") refs.set(`refs/remotes/origin/${name}`, id);
  }
  for (const [name, id] of snapshot.tags) refs.set(`refs/tags/${name}`, id);
  const files = {
    "HEAD": branch === undefined ? `${tree.commit}\n` : `ref: refs/heads/${branch}\n`,
    "packed-refs": [...refs].map(([name, id]) => `${id} ${name}\n`).join(""),
    "refs/remotes/origin/HEAD": `ref: refs/remotes/origin/${base}\n`,
  };
  await Promise.all(
    Object.entries(files).map(([name, text]) => writeFile(join(tree.dir, ".git", name), text)),
  );
}

/**
 * The tip of the base alone, straight from the remote, so that a project's first turn does not
 * wait for its whole history. Yields nothing if that fails, and the mirror then says why.
 */
export async function cloneTip(
  mirror: Mirror,
  at: { base?: string; branch?: string },
  owner: Owner | undefined,
  signal: AbortSignal,
): Promise<Checkout | undefined> {
  const { url, env } = await mirror.remote(signal);
  const dir = await newDirectory(mirror);
  const remote = { cwd: "/", env, signal };
  const local = { cwd: dir, env: isolated(), signal };
  const into = { gitDir: join(dir, ".git"), maxBytes: mirror.maxBytes };
  let kept = false;
  try {
    const flags = ["--depth=1", "--no-checkout", "--no-local", "--template=", "--origin=origin"];
    if (at.base !== undefined) flags.push(`--branch=${at.base}`);
    const [cloned, existing] = await Promise.all([
      transfer(["clone", "--quiet", ...flags, "--", url, dir], { url, env }, into, signal)
        .then(() => true, () => false),
      at.branch === undefined
        ? undefined
        : tryGit(["ls-remote", "--heads", "--exit-code", "--", url, at.branch], remote),
    ]);
    if (!cloned || (existing && existing.code !== 2)) return undefined;
    const head = await tryGit(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], local);
    const [, commit, base] = /^(\w+)\nrefs\/heads\/(.+)\n$/.exec(head.stdout) ?? [];
    if (!canBeDefault(base)) return undefined;
    await writeFile(join(dir, ".git", "config"), configFor(commit));
    await rm(join(dir, ".git", "logs"), { recursive: true, force: true });
    await mkdir(join(dir, ".git", "refs/remotes/origin"), { recursive: true });
    const snapshot = { branches: new Map([[base, commit]]), tags: new Map() };
    await position({ dir, commit }, { snapshot, base, branch: at.branch ?? base });
    await readTree(mirror, dir, commit, signal);
    await handTo(owner, dir, signal);
    kept = true;
    return { dir, commit, base, atBase: true };
  } finally {
    if (!kept) await removeTree(dir);
  }
}

/** Not `mkdtemp`'s mode, since a sandbox's user must be able to enter it. */
async function newDirectory(mirror: Mirror): Promise<string> {
  const dir = await mkdtemp(join(mirror.scratch, "tree-"));
  await chmod(dir, 0o755);
  return dir;
}

/** It names no URL: a turn's own settings say where `origin` is. */
function configFor(commit: string): string {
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
    ...sha256 ? ["[extensions]", "objectformat = sha256"] : [],
    "",
  ].join("\n");
}

async function readTree(
  { maxBytes }: Mirror,
  dir: string,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const place = { GIT_DIR: join(dir, ".git"), GIT_WORK_TREE: dir };
  const env = withConfig({ ...isolated(), ...place }, { "checkout.workers": "0" });
  await checkTreeSize(commit, maxBytes, { cwd: dir, env, signal });
  await runGit(["read-tree", "--reset", "-u", commit], { cwd: dir, env, signal });
}

async function handTo(owner: Owner | undefined, dir: string, signal: AbortSignal): Promise<void> {
  if (owner === undefined) return;
  await promisify(execFile)("chown", ["-RhP", `${owner.uid}:${owner.gid}`, dir], { signal });
}
