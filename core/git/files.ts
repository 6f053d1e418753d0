import type { Buffer } from "node:buffer";
import { RadialError } from "../errors.ts";
import { GitError, type GitOptions, readGit, runGit } from "./run.ts";

export interface FileEntry {
  id: string;
  /** As git prints it, such as `100755`. */
  mode: string;
}

/** Every file of a commit, by its path. */
export async function listFiles(commit: string, git: GitOptions): Promise<Map<string, FileEntry>> {
  const listing = await runGit(["ls-tree", "-r", "-z", "--full-tree", commit], git);
  const entries = listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g);
  return new Map(entries.map(([, mode, id, path]) => [path, { id, mode }]));
}

/** How a file differs from one commit to another. It has no entry if it was deleted. */
export interface FileChange {
  path: string;
  entry?: FileEntry;
}

/** In the order of a listing. */
export async function listChanges(
  from: string,
  to: string,
  git: GitOptions,
): Promise<FileChange[]> {
  const listing = await runGit(["diff-tree", "-r", "-z", "--no-renames", from, to], git);
  return [...listing.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)]
    .map(([, mode, id, status, path]) => status === "D" ? { path } : { path, entry: { id, mode } });
}

/** What `listFiles` gives for the later commit, in the same order, without asking git. */
export function withChanges(
  listing: ReadonlyMap<string, FileEntry>,
  changes: FileChange[],
): Map<string, FileEntry> {
  const added = changes.filter(({ path }) => !listing.has(path)).reverse();
  const result = new Map<string, FileEntry>();
  for (const [path, entry] of listing) {
    while (added.length > 0 && added.at(-1)!.path < path) result.set(added.pop()!.path, entry);
    result.set(path, entry);
  }
  for (const { path, entry } of changes) entry ? result.set(path, entry) : result.delete(path);
  return result;
}

/** Follows links that stay inside the commit. A path that leads to no file is left out. */
export async function readBlobs(
  commit: string,
  paths: string[],
  git: GitOptions,
  maxBytes: number,
): Promise<Map<string, Buffer>> {
  const wanted = paths.filter((path) => !/[\r\n]/.test(path));
  const blobs = new Map<string, Buffer>();
  if (wanted.length === 0) return blobs;
  const input = wanted.map((path) => `${commit}:${path}\n`).join("");
  const args = ["cat-file", "--batch", "--follow-symlinks"];
  const { code, stderr, bytes: output, cut } = await readGit(args, { ...git, input }, maxBytes);
  if (cut) {
    throw new RadialError(
      `${wanted[0]} and the files like it come to over ${maxBytes / 2 ** 20} MiB, the limit`,
    );
  }
  if (code !== 0) throw new GitError(args[0], stderr);

  let at = 0;
  for (const path of wanted) {
    const start = output.indexOf("\n", at) + 1;
    const [, kind, length] = /(\w+) (\d+)\n$/.exec(output.toString("utf8", at, start)) ?? [];
    at = length === undefined ? start : start + Number(length) + 1;
    if (kind === "blob") blobs.set(path, output.subarray(start, at - 1));
  }
  return blobs;
}
