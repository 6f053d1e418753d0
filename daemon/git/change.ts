// Makes the parts of a change, in the form that core/change/format.ts describes.
//
// To compare v2 with v1 when the base has moved on between them, v1 is first merged with v2's base.
// What the base brought is then on both sides, and only the agent's own edits differ. Where that
// merge conflicts, the left side has the markers, so the comparison shows how they were resolved.
import { Buffer, isUtf8 } from "node:buffer";
import { join } from "node:path";
import {
  CHANGE_FORMAT,
  type ChangedFile,
  type Comparison,
  type Content,
  contentKey,
  MAX_CHANGE_BYTES,
  MAX_FILES,
  type Part,
} from "../../core/change/format.ts";
import type { GitOptions } from "../../core/git/run.ts";
import { changedFiles, hunksOf, type Range, readBlobs } from "./comparison.ts";
import type { Mirror } from "./mirror.ts";
import { inScratch, trialMerge } from "./trial.ts";

const FIRST_PART_BYTES = 32_000;
const PART_BYTES = 1_000_000;
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2\.py$/;

export interface ChangeRange {
  commit: string;
  baseCommit: string;
  /** Newest first, since those past the size limit lose their contents. */
  earlier: { uri: string; commit: string }[];
}

export interface Change {
  /** All of them, against the base. */
  files: ChangedFile[];
  parts: Part[];
}

export function buildChange(
  mirror: Mirror,
  { commit, baseCommit, earlier }: ChangeRange,
  signal: AbortSignal,
): Promise<Change> {
  return inScratch(mirror, signal, async (options, scratch) => {
    const contents = new Contents(mirror, options);
    const compare = async (from: string): Promise<ChangedFile[]> => {
      const files = await changedFiles(mirror, [from, commit], options);
      const listed = files.slice(0, MAX_FILES);
      await markGenerated(mirror, listed, baseCommit, { ...options, scratch });
      await contents.add([from, commit], listed);
      return files;
    };
    const listing = (files: ChangedFile[], since?: string): Comparison => (
      { since, files: files.slice(0, MAX_FILES), unlisted: Math.max(0, files.length - MAX_FILES) }
    );
    const files = await compare(baseCommit);
    const comparisons = [listing(files)];
    for (const version of earlier) {
      const from = await mirror.contains(version.commit, baseCommit, options)
        ? version.commit
        : (await trialMerge(mirror, version.commit, baseCommit, options))?.tree;
      if (from) comparisons.push(listing(await compare(from), version.uri));
    }
    return { files, parts: contents.partsFor(comparisons) };
  });
}

/** By its name, or by `linguist-generated` as the base sets it, which the work itself cannot. */
async function markGenerated(
  mirror: Mirror,
  files: ChangedFile[],
  baseCommit: string,
  { scratch, ...given }: GitOptions & { scratch: string },
): Promise<void> {
  const options = { ...given, env: { ...given.env, GIT_INDEX_FILE: join(scratch, "index") } };
  await mirror.tryGit(["read-tree", baseCommit], options);
  const { stdout } = await mirror.tryGit(
    ["check-attr", "--cached", "-z", "--stdin", "linguist-generated"],
    { ...options, input: files.map(({ path }) => `${path}\0`).join("") },
  );
  const fields = stdout.split("\0");
  files.forEach((file, at) => {
    const value = fields[3 * at + 2] ?? "unspecified";
    const marked = value === "set" || value === "true";
    if (marked || value === "unspecified" && GENERATED.test(file.path)) file.generated = true;
  });
}

/** Gathers contents within one budget: every file's hunks first, then whole texts and pictures. */
class Contents {
  readonly #held = new Map<string, Content>();
  #budget = MAX_CHANGE_BYTES;

  constructor(private readonly mirror: Mirror, private readonly options: GitOptions) {}

  async add(range: Range, files: ChangedFile[]): Promise<void> {
    const all = await hunksOf(this.mirror, range, this.options);
    const fresh = files.toSorted((a, b) => Number(!!a.generated) - Number(!!b.generated))
      .filter((file) => {
        const hunks = hunksFor(file, all);
        if (hunks && !isUtf8(hunks)) file.lossy = true;
        if (this.#held.has(contentKey(file)) || hunks === undefined) return false;
        if (hunks.length > this.#budget) return false;
        this.#budget -= hunks.length;
        return this.#held.set(contentKey(file), { hunks: hunks.toString() });
      });
    const needs = ({ binary, path, status, before, after }: ChangedFile): string[] => {
      if (binary) return PICTURE.test(path) ? [before, after] : [];
      return status === "added" || status === "deleted" ? [] : [after];
    };
    const blobs = await readBlobs(this.mirror, fresh.flatMap(needs), this.#budget, this.options);
    for (const file of fresh) {
      const wanted = needs(file).map((id) => blobs.get(id));
      const size = wanted.reduce((sum, blob) => sum + (blob?.length ?? 0), 0);
      if (!wanted.some(Boolean) || size > this.#budget) continue;
      this.#budget -= size;
      const content = this.#held.get(contentKey(file))!;
      const [before, after] = wanted.map((blob) => blob?.toString(file.binary ? "base64" : "utf8"));
      if (file.binary) content.pictures = { before, after };
      else content.text = before;
    }
  }

  /** Deals the contents out in the order that they are read, and tells each file where its own is. */
  partsFor(comparisons: Comparison[]): Part[] {
    const parts: Part[] = [{ format: CHANGE_FORMAT, comparisons, contents: {} }];
    const placed = new Map<string, number>();
    let room = FIRST_PART_BYTES;
    for (const file of comparisons.flatMap(({ files }) => files)) {
      const key = contentKey(file);
      const content = this.#held.get(key);
      if (!content) continue;
      if (!placed.has(key)) {
        if (room <= 0) {
          parts.push({ format: CHANGE_FORMAT, contents: {} });
          room = PART_BYTES;
        }
        const { hunks, text = "", pictures: { before = "", after = "" } = {} } = content;
        room -= hunks.length + text.length + before.length + after.length;
        parts.at(-1)!.contents[key] = content;
        placed.set(key, parts.length - 1);
      }
      Object.assign(file, { part: placed.get(key), length: content.hunks.length });
    }
    return parts;
  }
}

/** Git prints a file that became a link, or the reverse, as one removed and one added. */
function hunksFor(file: ChangedFile, all: Map<string, Buffer>): Buffer | undefined {
  const { before, after, modes: [was, is], status } = file;
  if (before === after) return Buffer.alloc(0);
  if (status !== "modified" || was.slice(0, 2) === is.slice(0, 2)) return all.get(contentKey(file));
  const none = "0".repeat(before.length);
  const halves = [{ before, after: none }, { before: none, after }]
    .map((half) => all.get(contentKey(half)));
  return halves.every((half) => half !== undefined) ? Buffer.concat(halves) : undefined;
}
