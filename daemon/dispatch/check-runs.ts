import type { Actor } from "../../core/bus.ts";
import { messageOf } from "../../core/errors.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { CheckResult } from "../../core/records/types.ts";
import { pin } from "../../core/records/uri.ts";
import { type CheckJob, runChecks } from "../turn/checks.ts";
import { failsAlike } from "../turn/same-failure.ts";
import type { Context } from "./context.ts";
import type { Outbox } from "./outbox.ts";
import type { Space } from "./space.ts";

export class CheckRuns {
  /** The artifacts whose checks are running. */
  readonly running: Set<string> = new Set();
  private readonly stopped = new AbortController();

  constructor(
    private readonly context: Pick<Context, "settings" | "environments" | "standbys" | "log">,
    private readonly outbox: Pick<Outbox, "post">,
  ) {}

  stopAll(): void {
    this.stopped.abort();
  }

  async run(space: Space, actor: Actor, artifact: ArtifactSummary): Promise<void> {
    const { environments, standbys, settings, log } = this.context;
    const { uri, commit, base, baseCommit } = artifact;
    const project = space.index.project(artifact.project);
    if (!project || !commit || space.index.artifact(uri)?.checks) return;
    this.running.add(uri);
    try {
      const job = {
        space: space.index.space().uri,
        project,
        commit,
        base,
        baseCommit,
        repository: space.projects.repository(project.uri),
        environments,
        standbys,
        timeoutMs: settings.checkTimeoutMs,
      };
      const results = await runChecks(job, this.stopped.signal);
      const passed = results.every(({ exitCode }) => exitCode === 0);
      if (!passed && artifact.fixUp?.underway) await this.compareWithBase(job, results);
      log.info(`Checks ${passed ? "passed" : "failed"} on ${uri}`, { artifact: uri, passed });
      const input = { artifact: pin(artifact), commit, results };
      this.outbox.post(space, { actor, record: { kind: "checks", input }, subject: artifact });
    } catch (error) {
      if (!this.stopped.signal.aborted) throw error;
    } finally {
      this.running.delete(uri);
    }
  }

  /** Marks the failures that the work did not cause, so that no fix-up is spent on them. */
  private async compareWithBase(job: CheckJob, results: CheckResult[]): Promise<void> {
    const { baseCommit: commit } = job;
    if (!commit) return;
    const { signal } = this.stopped;
    const before = await runChecks({ ...job, commit }, signal).catch((error): CheckResult[] => {
      signal.throwIfAborted();
      this.context.log.warn(`Could not run the checks on the base ${commit}: ${messageOf(error)}`);
      return [];
    });
    for (const result of results) {
      const same = before.find(({ name, command }) =>
        name === result.name && command === result.command
      );
      if (failsAlike(result, same)) result.baseFails = true;
    }
  }
}
