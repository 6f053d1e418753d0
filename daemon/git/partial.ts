// A local repository that was cloned with `--filter` lacks objects, and git refuses to fetch them
// on another's behalf unless told to.
import { mkdir, mkdtemp } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { runGit, tryGit } from "../../core/git/run.ts";
import { shellWord } from "../../core/text/shell.ts";
import { removeTree } from "../remove-tree.ts";
import type { Remote } from "./remote.ts";

/** The fetch inside would otherwise start maintenance on a repository that is not ours. */
const QUIET = "-c gc.auto=0 -c maintenance.auto=false -c fetch.writeCommitGraph=false";

function inside({ env }: Remote, signal: AbortSignal): Parameters<typeof tryGit>[1] {
  const outer = Object.entries(env).filter(([name]) => !/^GIT_(DIR|\w*OBJECT_DIR\w+)$/.test(name));
  return { cwd: "/", env: Object.fromEntries(outer), signal };
}

export async function isPartialClone(remote: Remote, signal: AbortSignal): Promise<boolean> {
  if (!remote.url.startsWith("/")) return false;
  const keys = String.raw`^(remote\..*\.promisor|extensions\.partialclone)$`;
  const args = ["-C", remote.url, "config", "--local", "--get-regexp", keys];
  return (await tryGit(args, inside(remote, signal))).code === 0;
}

/**
 * Calls `use` with an option for `git clone` or `git fetch`, under which the partial clone gets
 * what it lacks from its own remote. That goes to `scratch`, so the clone stays as small as it was.
 * What is in the object directory `held` is not downloaded again.
 */
export async function fillingIn<T>(
  remote: Remote,
  { scratch, held }: { scratch: string; held: string },
  signal: AbortSignal,
  use: (option: string) => Promise<T>,
): Promise<T> {
  const where = ["-C", remote.url, "rev-parse", "--path-format=absolute", "--git-path", "objects"];
  const own = await runGit(where, inside(remote, signal));
  const missing = await mkdtemp(join(scratch, "partial-"));
  try {
    await mkdir(join(missing, "pack"));
    const alternates = [own, held].map((path) => JSON.stringify(path)).join(delimiter);
    return await use(
      `--upload-pack=GIT_NO_LAZY_FETCH=0 GIT_OBJECT_DIRECTORY=${shellWord(missing)} ` +
        `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellWord(alternates)} git ${QUIET} upload-pack`,
    );
  } finally {
    await removeTree(missing);
  }
}
