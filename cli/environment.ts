import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type Part, partsOf } from "../core/environment/describe.ts";
import { planEnvironment } from "../core/environment/detect.ts";
import { findDevcontainer } from "../core/environment/devcontainer.ts";
import { readFiles, type RepositoryFiles } from "../core/environment/files.ts";
import { RadialError } from "../core/errors.ts";
import type { ProjectView } from "../core/fold/views.ts";
import { runGit } from "../core/git/run.ts";
import { parseGitUrl } from "../core/git/url.ts";

/** What a daemon would give the project's turns, from its default branch as it is now. */
export async function projectEnvironment(
  project: ProjectView,
): Promise<{ parts: Part[]; test?: string }> {
  const files = await filesOf(project);
  const plan = planEnvironment(files, project);
  return { parts: partsOf(plan, findDevcontainer(files)), test: plan.test };
}

async function filesOf({ gitUrl, defaultBranch }: ProjectView): Promise<RepositoryFiles> {
  const { url } = parseGitUrl(gitUrl);
  if (isAbsolute(url)) {
    if (!existsSync(url)) throw new RadialError(`${url} is not on this machine; ask where it is`);
    return await readFiles(defaultBranch ? `refs/heads/${defaultBranch}` : "HEAD", { cwd: url });
  }
  const cwd = await mkdtemp(join(tmpdir(), "radial-env-"));
  try {
    const flags = ["--quiet", "--bare", "--depth=1", "--filter=blob:limit=256k"];
    const branch = defaultBranch ? [`--branch=${defaultBranch}`] : [];
    await runGit(["clone", ...flags, ...branch, "--", url, cwd]);
    return await readFiles("HEAD", { cwd });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
