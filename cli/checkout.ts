import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { RadialError, UsageError } from "../core/errors.ts";
import type { ArtifactView, ProjectView } from "../core/fold/views.ts";
import { checkBranchName, checkCommitId } from "../core/git/branch.ts";
import { runGit } from "../core/git/run.ts";
import { parseGitUrl } from "../core/git/url.ts";
import { lastIndex, openWorkspace } from "./scope.ts";
import { askGit, identityOf, remotes } from "./working-copy.ts";

const RESERVED_PREFIX = "radial/";
/** How git names the current repository as a place to fetch from. */
const HERE = ".";

export interface CheckoutOptions {
  remote?: string;
  branch?: string;
  detach?: boolean;
}

/**
 * Checks out the exact commit that an artifact names. It fetches only from a remote that the user
 * configured or from a private space's peers, and moves an existing branch only forward.
 */
export async function checkOut(
  artifact: ArtifactView,
  project: ProjectView,
  options: CheckoutOptions,
): Promise<{ commit: string; branch?: string }> {
  if (artifact.commit === undefined) {
    throw new RadialError(
      `the ${artifact.type} ${artifact.id} names no commit; read it with \`radial artifact show\``,
    );
  }
  const commit = checkCommitId(artifact.commit);
  const theirs = artifact.branch === undefined ? undefined : checkBranchName(artifact.branch);
  // A record that says "main" must not move the user's own main.
  const usual = theirs?.startsWith(RESERVED_PREFIX) ? theirs : RESERVED_PREFIX + artifact.id;
  const branch = checkBranchName(options.branch ?? usual);
  const space = lastIndex()?.space();
  const fromPeer = options.remote === undefined && space?.private && await isElsewhere(project);
  if (fromPeer) {
    await (await import("./private/code.ts")).fetchFromPeer(space.uri, artifact, project);
  }
  const remote = fromPeer ? HERE : await chooseRemote(project, options.remote);
  await fetchCommit(remote, commit, theirs);
  if (options.detach) {
    await runGit(["switch", "--quiet", "--detach", commit]);
    return { commit };
  }
  await advance(branch, commit);
  if (remote !== HERE && branch === theirs) {
    await askGit("branch", `--set-upstream-to=refs/remotes/${remote}/${branch}`);
  }
  return { commit, branch };
}

/** Whether the project is a path on another machine, which no remote here leads to. */
async function isElsewhere(project: ProjectView): Promise<boolean> {
  const own = openWorkspace().profiles.list().some(({ did }) => did === project.author);
  return !(own && existsSync(project.gitUrl)) && isAbsolute(project.gitUrl) &&
    await chooseRemote(project).then(() => false, () => true);
}

async function chooseRemote({ name, gitUrl }: ProjectView, wanted?: string): Promise<string> {
  const root = await askGit("rev-parse", "--show-toplevel");
  if (root === undefined) {
    throw new RadialError(
      `this directory is not a git working copy; run it in a clone of ${gitUrl}`,
    );
  }
  const known = await remotes();
  if (wanted !== undefined) {
    if (known.has(wanted)) return wanted;
    throw new UsageError(`this working copy has no remote "${wanted}"; see \`git remote\``);
  }
  const { identity } = parseGitUrl(gitUrl);
  for (const [remote, url] of [...known, [HERE, root]]) {
    if (identityOf(url, root) === identity) return remote;
  }
  throw new RadialError(
    `no remote here points at ${gitUrl}, the repository of ${name}; ` +
      "run it in a clone of that, or choose a remote with --remote",
  );
}

async function fetchCommit(remote: string, commit: string, branch?: string): Promise<void> {
  const held = async (): Promise<boolean> =>
    await askGit("cat-file", "-e", `${commit}^{commit}`) !== undefined;
  if (await held()) return;
  if (branch !== undefined && remote !== HERE) {
    const refspec = `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`;
    await askGit("fetch", "--quiet", "--", remote, refspec);
  }
  // The branch may have been deleted or rewritten since.
  if (!await held()) await runGit(["fetch", "--quiet", "--", remote, commit]);
}

async function advance(branch: string, commit: string): Promise<void> {
  const tip = await askGit("rev-parse", "--verify", "--quiet", `refs/heads/${branch}`);
  if (tip !== undefined && await askGit("merge-base", "--is-ancestor", tip, commit) === undefined) {
    throw new RadialError(
      `your branch ${branch} has commits that this version lacks; use --detach or another --branch`,
    );
  }
  await runGit(["switch", "--quiet", "--force-create", branch, commit]);
}
