import type { ProjectView } from "../../core/fold/views.ts";
import type { Check, CheckResult } from "../../core/records/types.ts";
import type { Repository } from "../forge/forge.ts";
import type { Runner } from "../runner/runner.ts";
import { runProjectCommand } from "./command.ts";
import { prepareWorkplace } from "./workplace.ts";

export interface CheckJob {
  project: Pick<ProjectView, "uri" | "setup" | "checks">;
  commit: string;
  repository: Repository;
  runner: Runner;
  image: string;
  /** For each command. */
  timeoutMs: number;
}

/**
 * Runs the project's setup and then all its checks on a commit, in a sandbox that holds no secret.
 * If the setup fails, that is the only result.
 */
export async function runChecks(job: CheckJob, signal: AbortSignal): Promise<CheckResult[]> {
  const { project, commit, repository, runner, image, timeoutMs } = job;
  const ended = new AbortController();
  const workplace = prepareWorkplace(
    { repository, runner, spec: { image, purpose: "check" }, at: { commit }, writable: true },
    AbortSignal.any([signal, ended.signal]),
  );
  try {
    const { sandbox, workdir } = await workplace.ready;
    sandbox.proxy.purpose = { project: project.uri };
    const run = (check: Check): Promise<CheckResult> =>
      runProjectCommand(sandbox, { ...check, cwd: workdir, timeoutMs }, signal);
    const setup = project.setup && await run({ name: "setup", command: project.setup });
    if (setup && setup.exitCode !== 0) return [setup];
    const results: CheckResult[] = [];
    for (const check of project.checks) results.push(await run(check));
    return results;
  } finally {
    ended.abort();
    await workplace.discard();
  }
}
