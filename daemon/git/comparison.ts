// Compares two trees in a mirror. Git reads no attributes there, so no commit can hide its own diff.
import { Buffer, isUtf8 } from "node:buffer";
import {
  type ChangedFile,
  contentKey,
  MAX_CHANGE_BYTES,
  MAX_FILE_BYTES,
} from "../../core/change/format.ts";
import { RadialError } from "../../core/errors.ts";
import { GitError, type GitOptions, MAX_GIT_OUTPUT_BYTES, readGit } from "../../core/git/run.ts";
import type { Mirror } from "./mirror.ts";

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
/** Git takes a larger file for binary, and so never loads it. */
const DIFF = ["-c", "core.bigFileThreshold=16m", "diff-tree", "-r", "-M", "--no-ext-diff"];

export type Range = [from: string, to: string];

export async function changedFiles(
  mirror: Mirror,
  range: Range,
  options: GitOptions,
): Promise<ChangedFile[]> {
  const args = [...DIFF, "-z", "--raw", "--numstat", ...range, "--"];
  const { bytes, cut } = await readUpTo(MAX_GIT_OUTPUT_BYTES, mirror, args, options);
  if (cut) throw new RadialError(`the list of files is over ${MAX_GIT_OUTPUT_BYTES >> 20} MiB`);
  const fields = bytes.toString("latin1").split("\0");
  const files: ChangedFile[] = [];
  let at = 0;
  while (fields[at]?.startsWith(":")) {
    const [was, is, before, after, [letter]] = fields[at++].slice(1).split(" ");
    const pathBytes: [string, string] = [fields[letter === "R" ? at++ : at], fields[at++]];
    const [older, newer] = pathBytes.map((name) => Buffer.from(name, "latin1"));
    const names = {
      path: newer.toString(),
      from: letter === "R" ? older.toString() : undefined,
      pathBytes: isUtf8(older) && isUtf8(newer) ? undefined : pathBytes,
    };
    const status = STATUSES[letter] ?? "modified";
    const counts = { additions: 0, deletions: 0, length: 0 };
    files.push({ ...names, status, before, after, modes: [was, is], ...counts });
  }
  for (const file of files) {
    const [additions, deletions] = fields[at].split("\t");
    at += file.from === undefined ? 1 : 3;
    if (additions === "-") file.binary = true;
    else Object.assign(file, { additions: Number(additions), deletions: Number(deletions) });
  }
  return files;
}

/** Each file's hunks by `contentKey`, for as many as come within the limits. */
export async function hunksOf(
  mirror: Mirror,
  range: Range,
  options: GitOptions,
): Promise<Map<string, Buffer>> {
  const args = [...DIFF, "--patch", "--full-index", ...range, "--"];
  const { bytes, cut } = await readUpTo(2 * MAX_CHANGE_BYTES, mirror, args, options);
  // Only a line feed ends a line here. The flag `m` would let a file's own text pose as a header.
  const sections = bytes.toString("latin1").split(/(?<=\n)(?=diff --git )/);
  const hunks = new Map<string, Buffer>();
  for (const section of cut ? sections.slice(0, -1) : sections) {
    const start = section.indexOf("\n@@ ") + 1 || section.length;
    const [, before, after] = /\nindex (\w+)\.\.(\w+)/.exec(section.slice(0, start)) ?? [];
    if (before && section.length - start <= MAX_FILE_BYTES) {
      hunks.set(contentKey({ before, after }), Buffer.from(section.slice(start), "latin1"));
    }
  }
  return hunks;
}

/** The blobs that are small enough, in the order given until `budget` bytes are spent. */
export async function readBlobs(
  mirror: Mirror,
  ids: string[],
  budget: number,
  options: GitOptions,
): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const input = (list: string[]): GitOptions => ({ ...options, input: `${list.join("\n")}\n` });
  const sizes = await mirror.git(["cat-file", "--batch-check"], input([...new Set(ids)]));
  const wanted = sizes.split("\n").map((line) => line.split(" ")).filter(([, type, size]) =>
    type === "blob" && Number(size) <= Math.min(MAX_FILE_BYTES, budget) &&
    (budget -= Number(size)) >= 0
  );
  if (wanted.length === 0) return blobs;
  const batch = input(wanted.map(([id]) => id));
  const { bytes } = await readUpTo(Infinity, mirror, ["cat-file", "--batch"], batch);
  let at = 0;
  for (const [id, , size] of wanted) {
    const start = bytes.indexOf("\n", at) + 1;
    blobs.set(id, bytes.subarray(start, start + Number(size)));
    at = start + Number(size) + 1;
  }
  return blobs;
}

async function readUpTo(
  limit: number,
  mirror: Mirror,
  args: string[],
  options: GitOptions,
): Promise<{ bytes: Buffer; cut: boolean }> {
  const { code, stderr, bytes, cut } = await readGit(args, mirror.options(options), limit);
  if (code !== 0 && !cut) throw new GitError("diff", stderr);
  return { bytes, cut };
}
