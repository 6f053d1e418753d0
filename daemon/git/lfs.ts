// Git LFS on the daemon's side. The operator's `git-lfs` talks to the server, with their access.
import { constants, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { RadialError } from "../../core/errors.ts";
import { type GitOptions, reasonIn, runGit, tryGit } from "../../core/git/run.ts";
import { formatConfig, isolated, withConfig } from "./environment.ts";
import type { Mirror } from "./mirror.ts";
import { readFailure, type Remote } from "./remote.ts";
import { configure, inTree, type Tree } from "./tree.ts";

/** The specification's limit. */
export const MAX_POINTER_BYTES = 1024;
const VERSION = "version https://git-lfs.github.com/spec/v1";
const FILTER = {
  "filter.lfs.clean": "git-lfs clean -- %f",
  "filter.lfs.smudge": "git-lfs smudge -- %f",
  "filter.lfs.process": "git-lfs filter-process",
  "filter.lfs.required": "true",
};

export function formatPointer(oid: string, size: number): string {
  return `${VERSION}\noid sha256:${oid}\nsize ${size}\n`;
}

/** The ids in whatever pointer files `text` holds. */
export function pointersIn(text: string): string[] {
  const found = text.matchAll(
    /^version https:\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize [1-9]/gm,
  );
  return [...found].map(([, oid]) => oid);
}

/** Where an object is, in a directory that git-lfs takes as `lfs.storage`. */
export function objectPath(storage: string, oid: string): string {
  return join(storage, "objects", oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** Holds only what came from the remote. */
export function storageOf(mirror: Mirror): string {
  return join(mirror.directory, "lfs");
}

/** How to run `git lfs` so that `origin` is the remote. */
export function reaching(mirror: Mirror, { url, env }: Remote, storage: string): GitOptions {
  // For a remote on this machine, git-lfs runs there too, with these variables. So they name
  // neither the mirror nor the storage, which that side would take for its own.
  const settings = join(storage, "config");
  mkdirSync(storage, { recursive: true });
  const text = formatConfig([["lfs.storage", storage]]);
  writeFileSync(`${settings}.next`, text);
  renameSync(`${settings}.next`, settings);
  return {
    cwd: mirror.directory,
    env: withConfig({ ...env, GIT_LFS_SKIP_SMUDGE: "0" }, {
      "remote.origin.url": url.startsWith("/") ? pathToFileURL(url).href : url,
      [`includeIf.gitdir:${basename(mirror.directory)}.path`]: settings,
      "safe.bareRepository": "all",
      "lfs.fetchexclude": "",
      "lfs.fetchinclude": "",
      "lfs.fetchrecentalways": "false",
      "lfs.locksverify": "false",
      "lfs.transfer.maxretries": "2",
    }),
  };
}

export async function hasGitLfs(): Promise<boolean> {
  return (await tryGit(["lfs", "version"], { cwd: "/", env: isolated() })).code === 0;
}

/** Puts their contents in place of a tree's pointer files. Returns what could not be done. */
export async function fillLfsFiles(
  mirror: Mirror,
  tree: Tree,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!await hasGitLfs()) {
    return "Git LFS files are left as pointers, and new ones cannot be pushed, since the " +
      "operator's machine lacks git-lfs.";
  }
  const options = inTree(tree.dir, signal);
  const listing = await runGit(["lfs", "ls-files", "--long", tree.commit], options);
  const files = [...listing.matchAll(/^([0-9a-f]{64}) [*-] (.*)$/gm)]
    .map(([, oid, path]) => ({ oid, path }));
  const storage = storageOf(mirror);
  const missing = (): typeof files =>
    files.filter(({ oid }) => !existsSync(objectPath(storage, oid)));
  const reason = missing().length > 0 ? await download(mirror, tree, signal) : undefined;
  const absent = reason === undefined ? [] : missing();

  for (const oid of new Set(files.map((file) => file.oid))) {
    const [from, to] = [storage, join(tree.dir, ".git", "lfs")].map((at) => objectPath(at, oid));
    if (!existsSync(from)) continue;
    await mkdir(dirname(to), { recursive: true });
    await copyFile(from, to, constants.COPYFILE_FICLONE);
  }
  await configure(tree, Object.entries(FILTER));
  await runGit(["lfs", "checkout"], options);
  if (absent.length === 0) return undefined;
  const others = absent.length > 1 ? ` and ${absent.length - 1} more` : "";
  return `Git LFS could not fetch ${absent[0].path}${others}, left as pointers: ${reason}`;
}

/** Returns why some objects did not arrive. Throws if trying later might bring them. */
async function download(
  mirror: Mirror,
  tree: Tree,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!await mirror.obtain(tree.commit, signal)) return "its commit has left the repository";
  const remote = await mirror.remote(signal);
  const { cwd, env } = reaching(mirror, remote, storageOf(mirror));
  const { code, stderr } = await tryGit(["lfs", "fetch", "origin", tree.commit], {
    cwd,
    env: { ...env, ...mirror.readingKept },
    signal,
  });
  if (code === 0) return undefined;
  const failure = readFailure(remote.url, stderr);
  if (failure.constructor !== RadialError) throw failure;
  return remote.url.startsWith("/")
    ? `${remote.url} lacks them too; \`git lfs fetch --all\` there gets them`
    : reasonIn(stderr);
}
