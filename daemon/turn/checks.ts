import { EnvironmentError } from "../../core/environment/folder.ts";
import type { Check, CheckResult } from "../../core/records/types.ts";
import { runProjectCommand } from "../environment/command.ts";
import { Environment, type EnvironmentOptions } from "../environment/environment.ts";
import type { Environments } from "../environment/environments.ts";
import type { Repository } from "../forge/forge.ts";
import type { Standbys } from "./standbys.ts";
import { prepareWorkplace } from "./workplace.ts";

export interface CheckJob extends Pick<EnvironmentOptions, "space"> {
  project: EnvironmentOptions["project"] & { checks: Check[] };
  commit: string;
  /** What the commit was built on, whose files say what the environment has. */
  base?: string;
  baseCommit?: string;
  repository: Repository;
  environments: Environments;
  standbys?: Standbys;
  /** For each command. */
  timeoutMs: number;
}

/**
 * Runs the project's setup and then all its checks on a commit, in a sandbox that holds no secret.
 * If a setup command of the project's own fails, that is the only result. An install that Radial
 * chose may not be needed, so its failure is listed only beside a check's.
 */
export async function runChecks(job: CheckJob, signal: AbortSignal): Promise<CheckResult[]> {
  const { space, project, commit, base, baseCommit, repository, environments, timeoutMs } = job;
  const ended = new AbortController();
  const live = AbortSignal.any([signal, ended.signal]);
  const options = { space, project, use: "check", timeoutMs, notice: () => {} } as const;
  const environment = new Environment(environments, options, live);
  const at = { commit, base, baseCommit };
  const wanted = { repository, environment, purpose: "check", at, writable: true } as const;
  const standby = job.standbys?.take({ space, project, repository, writable: true });
  const pending = standby?.prepare(wanted, live) ?? prepareWorkplace(wanted, live);
  try {
    const workplace = await pending.ready;
    const { sandbox, workdir: cwd } = workplace;
    sandbox.proxy.purpose = { project: project.uri };
    const { env, files, setup, omitted: notes } = await environment.enter(workplace);
    const failedSetup = setup?.result && setup.result.exitCode !== 0 ? [setup.result] : [];
    if (setup?.named && failedSetup.length > 0) return failedSetup;
    await sandbox.writeFiles(files, live);
    const results: CheckResult[] = [];
    for (const check of project.checks) {
      const command = { ...check, cwd, env, timeoutMs, notes };
      results.push(await runProjectCommand(sandbox, command, signal));
    }
    return results.some(({ exitCode }) => exitCode !== 0) ? [...failedSetup, ...results] : results;
  } catch (error) {
    if (!(error instanceof EnvironmentError)) throw error;
    const output = error.message;
    return [{ name: "setup", command: "radial project env", exitCode: 1, durationMs: 0, output }];
  } finally {
    ended.abort();
    await pending.discard();
  }
}
