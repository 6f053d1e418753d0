// The merge is made in a throwaway working tree, so the person's own is never half merged. Only the
// finished commit is then pushed, or, where the project is a path here, fast-forwarded to.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { Restack } from "../../core/fold/views.ts";
import { type Git as Runner, replay } from "../../core/git/replay.ts";
import { GitError, type GitResult, reasonIn, tryGit } from "../../core/git/run.ts";
import { askGit, identityOf, remotes } from "../working-copy.ts";
import { conflict, ForcibleError, type Landing, unreviewed, type Work } from "./landing.ts";

/** A hook's path can lie in the tree, where it would be the agent's code. */
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"];

const FETCH = ["fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

class Git {
  constructor(readonly directory: string, readonly work: Work, readonly env: object = {}) {}

  try(...args: string[]): Promise<GitResult> {
    const prompts = this.work.interactive ? {} : { GIT_TERMINAL_PROMPT: "0" };
    const env = { ...process.env, ...prompts, ...this.env };
    return tryGit(["-C", this.directory, ...NO_HOOKS, ...args], { env });
  }

  async run(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.try(...args);
    if (code !== 0) throw new GitError(args[0], stderr || stdout);
    return stdout.trim();
  }

  async holds(...args: string[]): Promise<boolean> {
    return (await this.try(...args)).code === 0;
  }

  /** The working tree that has a branch checked out. */
  async holder(branch: string): Promise<string | undefined> {
    return (await this.run("worktree", "list", "--porcelain")).split("\n\n")
      .find((entry) => entry.split("\n").includes(`branch refs/heads/${branch}`))
      ?.match(/^worktree (.*)/)?.[1];
  }
}

export function gitLanding(work: Work): Landing {
  return work.repository.kind === "local" ? localLanding(work) : remoteLanding(work);
}

/**
 * An approval outlasts a daemon's moving the work onto a newer base. So the merger confirms that the
 * commit is the change that was handed in, on that base, and nothing else.
 */
export async function confirmMove(work: Work, made: Restack["made"]): Promise<void> {
  const { id, commit, baseCommit = commit, repository } = work;
  if (commit === made.commit && baseCommit === made.baseCommit) return;
  const compare = async (git: Git, remote?: string): Promise<boolean> => {
    if (remote) await git.run(...FETCH, "--quiet", remote, `refs/heads/${work.branch}`);
    const run: Runner = (args, env) => new Git(git.directory, work, env).try(...args);
    return await replay(run, made, baseCommit) === await git.run("rev-parse", `${commit}^{tree}`);
  };
  const same = repository.kind === "local"
    ? compare(new Git(repository.url, work))
    : withClone(work, compare);
  const doubt = await same.then(
    (same) => !same && "its branch has more in it than the change that was handed in",
    (error) => `its last update could not be confirmed, which takes git 2.38 (${messageOf(error)})`,
  );
  if (doubt) throw new ForcibleError(id, [doubt]);
}

function baseGone({ id }: Work, base: string): RadialError {
  return new RadialError(`${base}, which ${id} was made for, is gone; merge it with git`);
}

function localLanding(work: Work): Landing {
  const git = new Git(work.repository.url, work);
  return {
    async merge(): ReturnType<Landing["merge"]> {
      if (!await git.holds("cat-file", "-e", `${work.commit}^{commit}`)) {
        throw new RadialError(
          `${git.directory} on this machine lacks the commit; merge it where that repository is`,
        );
      }
      const into = work.base ?? await git.run("symbolic-ref", "--short", "HEAD");
      const ref = `refs/heads/${into}`;
      const tip = await git.run("rev-parse", "--verify", ref).catch(() => {
        throw baseGone(work, into);
      });
      const commit = await combine(git, into, tip);
      const holder = await git.holder(into);
      // Unlike `update-ref`, a fetch refuses a branch that is being rebased, where an abort would
      // undo the merge.
      if (holder === undefined) await git.run(...FETCH, ".", `${commit}:${ref}`);
      else await fastForward(new Git(holder, work), commit);
      return { into, commit };
    },
    async deleteBranch(): Promise<void> {
      const ref = `refs/heads/${work.branch}`;
      if (await git.holder(work.branch!)) throw new RadialError("it is checked out");
      if (await git.holds("show-ref", ref)) await git.run("update-ref", "-d", ref, work.commit);
    },
  };
}

async function fastForward(git: Git, commit: string): Promise<void> {
  const flags = ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  const { code, stderr } = await git.try("merge", ...flags, commit);
  if (code === 0) return;
  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map(([, path]) => path);
  throw new RadialError(
    files.length > 0
      ? `nothing was merged, since you have uncommitted changes to ${
        files.slice(0, 5).join(", ")
      }; ` +
        "commit or stash them, and merge again"
      : `nothing was merged in ${git.directory}: ${reasonIn(stderr)}`,
  );
}

function remoteLanding(work: Work): Landing {
  return {
    merge: () =>
      withClone(work, async (git, remote) => {
        const { commit: reviewed, branch } = work;
        const into = work.base ??
          /^ref: refs\/heads\/(\S+)/.exec(await git.run("ls-remote", "--symref", remote, "HEAD"))
            ?.[1];
        if (!into) throw new RadialError("the repository names no default branch; merge with git");
        // Not from FETCH_HEAD, which an editor's background fetch may rewrite.
        const ref = `refs/heads/${into}`;
        const tip = (await git.run("ls-remote", remote, ref)).split("\n")
          .find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
        if (!tip) throw baseGone(work, into);
        await git.run(...FETCH, "--quiet", remote, ref);
        const held = (): Promise<boolean> => git.holds("cat-file", "-e", `${reviewed}^{commit}`);
        if (branch && !await held()) {
          await git.try(...FETCH, remote, `refs/heads/${branch}`);
        }
        if (!await held()) {
          await git.run(...FETCH, "--quiet", remote, reviewed);
        }
        const commit = await combine(git, into, tip);
        await git.run(
          "push",
          "--quiet",
          "--no-follow-tags",
          remote,
          `${commit}:${ref}`,
        );
        return { into, commit };
      }),
    deleteBranch: () =>
      withClone(work, async (git, remote) => {
        const ref = `refs/heads/${work.branch}`;
        if (await git.run("ls-remote", remote, ref) === "") return;
        await git.run(
          "push",
          "--quiet",
          `--force-with-lease=${ref}:${work.commit}`,
          remote,
          `:${ref}`,
        );
      }),
  };
}

/** The clone that the person is standing in has their settings and most of the objects. */
async function withClone<T>(work: Work, use: (git: Git, remote: string) => Promise<T>): Promise<T> {
  const { url, identity } = work.repository;
  const root = await askGit("rev-parse", "--show-toplevel");
  for (const [name, address] of root === undefined ? [] : await remotes()) {
    if (identityOf(address, root!) !== identity) continue;
    // A remote may push elsewhere, such as to a fork.
    const targets = await askGit("config", "--get-all", `remote.${name}.pushurl`) ?? address;
    const same = targets.split("\n").every((target) => identityOf(target, root!) === identity);
    return await use(new Git(root!, work), same ? name : address);
  }
  const directory = await mkdtemp(join(tmpdir(), "radial-merge-"));
  try {
    const git = new Git(directory, work);
    await git.run("init", "--quiet", `--object-format=sha${work.commit.length === 40 ? 1 : 256}`);
    return await use(git, url);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** A commit that follows `tip` and holds the work. */
async function combine(repository: Git, into: string, tip: string): Promise<string> {
  const { work } = repository;
  const { id, commit, baseCommit, method, title } = work;
  if (into === work.branch) {
    throw new RadialError(
      `${into} is the work's own branch; switch to the one that should take it`,
    );
  }
  if (await repository.holds("merge-base", "--is-ancestor", commit, tip)) return tip;
  if (!await repository.holds("var", "GIT_COMMITTER_IDENT")) {
    throw new RadialError(
      "git does not know who you are, so nothing was merged; set user.name and user.email with `git config --global`",
    );
  }
  const directory = await mkdtemp(join(tmpdir(), "radial-merge-"));
  const git = new Git(directory, work, { GIT_LFS_SKIP_SMUDGE: "1" });
  try {
    await new Git(repository.directory, work, git.env)
      .run("worktree", "add", "--quiet", "--detach", directory, tip);
    // The base may hold those commits' changes by another name, as after a squash.
    if (
      baseCommit && !await git.holds("merge-base", "--is-ancestor", baseCommit, tip) &&
      await treeIfMerged(git, baseCommit) !== await git.run("rev-parse", "HEAD^{tree}")
    ) throw unreviewed(work, into);
    // A rebase drops merge commits, with whatever was edited in them.
    const expected = method === "rebase" ? await treeIfMerged(git, commit) : undefined;
    const { code, stdout, stderr } = await git.try(
      ...{
        merge: ["merge", "--no-ff", "--no-edit", "--message", `Merge: ${title}`, commit],
        squash: ["merge", "--ff", "--squash", commit],
        // This setting would move the person's own branches.
        rebase: ["-c", "rebase.updateRefs=false", "rebase", "--no-autosquash", tip, commit],
      }[method],
    );
    if (expected && (code !== 0 || await git.run("rev-parse", "HEAD^{tree}") !== expected)) {
      throw new RadialError(
        `a rebase of ${id} would not give the code that was reviewed, so nothing was changed; ` +
          "use --squash, or a plain merge",
      );
    }
    if (code !== 0) {
      const files = await git.run("diff", "--name-only", "--diff-filter=U");
      if (files === "") throw new GitError(method, stderr || stdout);
      throw conflict(work, into, files.split("\n").slice(0, 5).join(", "));
    }
    if (method === "squash" && !await git.holds("diff", "--cached", "--quiet")) {
      await git.run("commit", "--quiet", "--cleanup=whitespace", "--message", title);
    }
    return await git.run("rev-parse", "HEAD");
  } finally {
    await repository.try("worktree", "remove", "--force", directory);
    await rm(directory, { recursive: true, force: true });
  }
}

/** What merging `commit` into the working tree would give, unless they conflict. */
async function treeIfMerged(git: Git, commit: string): Promise<string | undefined> {
  const clean = await git.holds("merge", "--ff", "--squash", commit);
  const tree = clean ? await git.run("write-tree") : undefined;
  await git.run("reset", "--quiet", "--hard");
  return tree;
}
