import type { Actor } from "../../core/bus.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { pin } from "../../core/records/uri.ts";
import { runChecks } from "../turn/checks.ts";
import type { Context } from "./context.ts";
import type { Outbox } from "./outbox.ts";
import type { Space } from "./space.ts";

export class CheckRuns {
  /** The artifacts whose checks are running. */
  readonly running: Set<string> = new Set();
  private readonly stopped = new AbortController();

  constructor(
    private readonly context: Pick<Context, "settings" | "environments" | "log">,
    private readonly outbox: Pick<Outbox, "post">,
  ) {}

  stopAll(): void {
    this.stopped.abort();
  }

  async run(space: Space, actor: Actor, artifact: ArtifactSummary): Promise<void> {
    const { environments, settings, log } = this.context;
    const { uri, commit, base, baseCommit } = artifact;
    const project = space.index.project(artifact.project);
    if (!project || !commit || space.index.artifact(uri)?.checks) return;
    this.running.add(uri);
    try {
      const results = await runChecks({
        space: space.index.space().uri,
        project,
        commit,
        base,
        baseCommit,
        repository: space.projects.repository(project.uri),
        environments,
        timeoutMs: settings.checkTimeoutMs,
      }, this.stopped.signal);
      const passed = results.every(({ exitCode }) => exitCode === 0);
      log.info(`Checks ${passed ? "passed" : "failed"} on ${uri}`, { artifact: uri, passed });
      const input = { artifact: pin(artifact), commit, results };
      this.outbox.post(space, { actor, record: { kind: "checks", input }, subject: artifact });
    } catch (error) {
      if (!this.stopped.signal.aborted) throw error;
    } finally {
      this.running.delete(uri);
    }
  }
}
