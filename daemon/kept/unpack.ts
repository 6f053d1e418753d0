// Puts a bundle's work back, in the next attempt's sandbox or in the operator's own directory.
// pack.sh describes the refs.
import { GitError } from "../../core/git/run.ts";

/** Runs git in the repository, and returns what it printed. Throws if it fails. */
export type Git = (args: string[], env?: Record<string, string>) => Promise<string>;

export interface Unpacking {
  bundle: string;
  /** Where the folder's files go. */
  folder: string;
  /** A path at which a file may be made and left. */
  spareIndex: string;
}

const KEPT = "refs/kept/";
/** Git wants a name even for a merge that it does not commit. */
const NAMED = { GIT_COMMITTER_NAME: "Radial", GIT_COMMITTER_EMAIL: "kept@radial.invalid" };

/** Afterwards `git status` and `git log` show what the agent last saw. Returns what there was. */
export async function unpack(
  git: Git,
  { bundle, folder, spareIndex }: Unpacking,
): Promise<{ folder: boolean }> {
  const refspecs = ["+refs/heads/*:refs/heads/*", `+${KEPT}*:${KEPT}*`];
  const flags = ["--quiet", "--update-head-ok", "--no-tags", "--no-recurse-submodules"];
  await git(["fetch", ...flags, bundle, ...refspecs]);
  const names = (await git(["for-each-ref", "--format=%(refname:lstrip=2)", KEPT])).split("\n");
  const copyOut = async (name: string, prefix: string): Promise<void> => {
    if (!names.includes(name)) return;
    const env = { GIT_INDEX_FILE: spareIndex };
    await git(["read-tree", KEPT + name], env);
    await git(["checkout-index", "--all", "--force", `--prefix=${prefix}`], env);
  };

  await copyOut("folder", `${folder}/`);
  await copyOut("lfs", ".git/lfs/objects/");
  if (names.includes("files")) await restoreFiles(git, names.includes("merge"));
  await copyOut("submodules", "");
  for (let n = names.filter((name) => name.startsWith("stash/")).length; n-- > 0;) {
    const stash = `${KEPT}stash/${n}`;
    const subject = await git(["log", "-1", "--format=%s", stash, "--"]);
    await git(["stash", "store", `--message=${subject}`, stash], NAMED);
  }
  for (const name of names.filter(Boolean)) await git(["update-ref", "-d", KEPT + name]);
  return { folder: names.includes("folder") };
}

async function restoreFiles(git: Git, merging: boolean): Promise<void> {
  const files = `${KEPT}files`;
  const described = await git(["log", "-1", "--format=%s %P", files, "--"]);
  const [ref, head, staged = "HEAD"] = described.trim().split(" ");
  if (head) {
    await git(["update-ref", "--no-deref", "HEAD", head]);
    if (ref.startsWith("refs/heads/")) {
      await git(["update-ref", ref, head]);
      await git(["symbolic-ref", "HEAD", ref]);
    }
  }
  if (merging) {
    await git(["read-tree", "--reset", "-u", "HEAD"]);
    const other = await git(["rev-parse", `${KEPT}merge`]);
    await git(["merge", "--quiet", "--strategy=ours", "--no-commit", "--no-ff", other], NAMED);
  }
  await git(["read-tree", "--reset", "-u", files]);
  // A submodule that was moved must not slip back. One at a commit of the agent's own stays put.
  await git(["submodule", "--quiet", "update", "--checkout", "--no-fetch", "--recursive"])
    .catch((error) => {
      if (!(error instanceof GitError)) throw error;
    });
  await git(["read-tree", "--reset", staged]);
}
