import { Buffer } from "node:buffer";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { RadialError } from "../../../core/errors.ts";
import { GitError, type GitOptions, readGit, reasonIn } from "../../../core/git/run.ts";
import type { Mirror } from "../../git/mirror.ts";
import { scratchDirectory } from "../../remove-tree.ts";
import { PUSH_AGAIN, type Range } from "./range.ts";

export const MAX_PATCH_BYTES = 64 * 1024 * 1024;
/** How both `git am` and Tangled find where each commit's patch starts. */
const PATCH_START = /(?<=^|\n)From ([0-9a-f]{40}|[0-9a-f]{64}) /g;
const DIFF_START = /(?<=\n)(?=diff --git )/;
/** Mail does not carry these: `git am` drops a line's final CR, and stops reading at a NUL. */
const UNMAILABLE = /\r\n|\0/;

/** The range as `git format-patch` writes it, once it is proved to rebuild the branch exactly. */
export async function wholePatch(
  mirror: Mirror,
  range: Range,
  signal: AbortSignal,
): Promise<Buffer> {
  await using scratch = await scratchDirectory(join(mirror.scratch, "round-"));
  const attributes = join(scratch.path, "attributes");
  let patch = await formatPatch(mirror, range, attributes, signal);
  const paths = unmailablePaths(patch.toString("latin1"));
  if (paths.length > 0) {
    await writeFile(attributes, paths.map(asBinary).join(""), "latin1");
    patch = await formatPatch(mirror, range, attributes, signal);
  }
  checkOnePerCommit(patch.toString("latin1"), range);
  await checkApplies(mirror, range, patch, scratch.path, signal);
  return patch;
}

async function formatPatch(
  mirror: Mirror,
  { base, commits }: Range,
  attributes: string,
  signal: AbortSignal,
): Promise<Buffer> {
  const flags = ["--stdout", "--binary", "--full-index", "--find-renames", "--no-signature"];
  const args = ["-c", `core.attributesFile=${attributes}`, "format-patch", ...flags];
  const all = [...args, `${base}..${commits.at(-1)}`, "--"];
  const { code, stderr, bytes, cut } = await readGit(
    all,
    mirror.options({ signal }),
    MAX_PATCH_BYTES,
  );
  if (cut) throw tooLarge(`${MAX_PATCH_BYTES >> 20} MiB`);
  if (code !== 0) throw new GitError("format-patch", stderr);
  return bytes;
}

export function tooLarge(limit: string): RadialError {
  return new RadialError(
    `the branch's patch is over ${limit}, which is the limit; remove large or generated files ` +
      `from its commits, then ${PUSH_AGAIN}`,
  );
}

/** The files whose text diffs mail would damage, escaped as inside git's quoted names. */
function unmailablePaths(patch: string): string[] {
  return patch.split(DIFF_START).slice(1).filter((diff) => UNMAILABLE.test(diff)).flatMap((diff) =>
    [...diff.split("\n@@", 1)[0].matchAll(/^(?:---|\+\+\+) (?:"[ab]\/(.*)"|[ab]\/(.*?))\t?$/gm)]
      .map(([, quoted, plain]) => quoted ?? plain)
  );
}

/** An attributes line. Its pattern may match other files too, which then merely travel as binary. */
function asBinary(path: string): string {
  return `"/${path.replace(/\\\\|[*[]/g, "?")}" -diff\n`;
}

/** `git format-patch` leaves some commits out and still exits 0. */
function checkOnePerCommit(patch: string, { commits }: Range): void {
  const starts = [...patch.matchAll(PATCH_START)].map(([, id]) => id);
  if (starts.join() === commits.join()) return;
  const missing = commits.find((id) => !starts.includes(id));
  throw new RadialError(
    missing
      ? `${
        missing.slice(0, 12)
      } changes nothing, so a patch cannot carry it; drop it, then ${PUSH_AGAIN}`
      : `a commit message has a line "From <commit id>", which would split its patch; reword it, then ${PUSH_AGAIN}`,
  );
}

/** Takes the steps of `git am` in an index alone, so that no agent's file is written to disk. */
async function checkApplies(
  mirror: Mirror,
  { base, commits }: Range,
  patch: Buffer,
  scratch: string,
  signal: AbortSignal,
): Promise<void> {
  const [objects, mail, diff] = ["objects", "mail", "diff"].map((name) => join(scratch, name));
  await Promise.all([mkdir(objects), mkdir(mail)]);
  const env = { GIT_INDEX_FILE: join(scratch, "index"), ...mirror.writingTo(objects) };
  const options = { env, signal };
  const reading = (bytes: Buffer): GitOptions => ({ ...options, input: Readable.from([bytes]) });
  const refuse = (commit: string, reason: string): RadialError =>
    new RadialError(
      `the patch of ${commit.slice(0, 12)} would not apply (${reason}); drop it if it is empty, ` +
        `take any diff out of its message, then ${PUSH_AGAIN}`,
    );
  await mirror.git(["read-tree", base], options);
  await mirror.git(["mailsplit", `-o${mail}`], reading(patch));
  for (const [index, commit] of commits.entries()) {
    const message = await readFile(join(mail, String(index + 1).padStart(4, "0")));
    await mirror.git(["mailinfo", join(scratch, "message"), diff], reading(message));
    const { code, stderr } = await mirror.tryGit(["apply", "--cached", diff], options);
    if (code !== 0) throw refuse(commit, reasonIn(stderr));
  }
  const head = commits.at(-1)!;
  const { code } = await mirror.tryGit(["diff-index", "--cached", "--quiet", head, "--"], options);
  if (code !== 0) throw refuse(head, "it gives other files than the branch has");
}
