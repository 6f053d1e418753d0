import { messageOf, RadialError } from "../../core/errors.ts";
import type { ProjectView, SpaceView } from "../../core/fold/views.ts";
import { typesIn } from "../config/schema.ts";
import { prepareAhead } from "../environment/ahead.ts";
import type { Access } from "../decide/situation.ts";
import { findAllowed } from "../forge/allow.ts";
import type { Repository } from "../forge/forge.ts";
import { DEFAULT_IMAGE } from "../image/build.ts";
import type { Context } from "./context.ts";

type Needs = Pick<
  Context,
  | "environments"
  | "log"
  | "settings"
  | "repositories"
  | "runner"
  | "wake"
  | "signal"
  | "standbys"
  | "profiles"
>;

const RETRY_REFUSAL_MS = 10_000;

/** A repository is opened again when one of these changes. */
function source({ gitUrl, defaultBranch }: ProjectView): string {
  return `${gitUrl}\n${defaultBranch}`;
}

/** The repositories of one space's projects, as far as this operator may use them. */
export class Projects {
  readonly access: Map<string, Access> = new Map();
  private readonly repositories = new Map<string, Repository>();
  /** What each project was last opened from, whether or not that has finished. */
  private readonly sources = new Map<string, string>();
  private readonly opening = new Map<string, Promise<void>>();
  private space: SpaceView | undefined;

  constructor(private readonly context: Needs) {}

  /** Follows edits, and gets the repositories that the operator allowed ready ahead of need. */
  update(space: SpaceView): void {
    this.space = space;
    for (const project of space.projects) {
      const known = this.sources.get(project.uri);
      if (known === source(project)) continue;
      this.forget(project.uri);
      if (this.allowed(space.uri, project)) void this.open(project.uri);
    }
  }

  /** For when `run.repos` has changed. */
  reopen(): void {
    for (const project of [...this.sources.keys()]) this.forget(project);
    if (this.space) this.update(this.space);
  }

  repository(project: string): Repository {
    const repository = this.repositories.get(project);
    if (!repository) throw new RadialError(`the repository of ${project} is not open`);
    return repository;
  }

  open(uri: string): Promise<void> {
    const project = this.space?.projects.find((project) => project.uri === uri);
    if (!this.space || !project) return Promise.resolve();
    const running = this.opening.get(uri);
    if (running) return running;
    const { repositories, environments, log, signal, wake } = this.context;
    const space = this.space.uri;
    const settle = (access: Access, repository?: Repository): void => {
      if (this.opening.get(uri) !== opening || signal.aborted) return;
      this.opening.delete(uri);
      this.access.set(uri, access);
      if (repository) this.repositories.set(uri, repository);
      wake();
    };
    const opening: Promise<void> = repositories.open(this.space, project, signal).then(
      (repository) => {
        const { pushRefusal } = repository;
        const retryAt = pushRefusal ? Date.now() + RETRY_REFUSAL_MS : undefined;
        settle({ pushRefusal, retryAt }, repository);
        this.warm(uri);
        if (!this.allowed(space, project)) return;
        prepareAhead(environments, { space, project, repository, log }, signal).then(() =>
          this.standBy(space, project, repository)
        ).catch((error) => {
          if (!signal.aborted) log.warn(`${project.name}: ${messageOf(error)}`);
        });
      },
      (error) => settle({ refusal: messageOf(error), retryAt: Date.now() + RETRY_REFUSAL_MS }),
    );
    this.sources.set(uri, source(project));
    this.opening.set(uri, opening);
    return opening;
  }

  /** Hints that the project's next turn should find a checkout and a sandbox waiting. */
  warm(project: string): void {
    const { runner, environments, signal } = this.context;
    const repository = this.repositories.get(project);
    if (!repository || signal.aborted) return;
    repository.warm();
    runner.warm({ image: environments.likelyImage(project), purpose: "turn" });
  }

  /** A project's first request is most often for a plan. */
  private standBy(space: string, project: ProjectView, repository: Repository): void {
    const { standbys, environments, profiles } = this.context;
    const first = [...profiles.values()].find((it) => typesIn(it, space).includes("plan"));
    if (!first?.program.waits || environments.likelyImage(project.uri) !== DEFAULT_IMAGE) return;
    standbys?.keep({ space, project, repository, harness: first.program, writable: false });
  }

  private forget(project: string): void {
    for (const map of [this.access, this.repositories, this.sources, this.opening]) {
      map.delete(project);
    }
  }

  private allowed(space: string, { gitUrl }: ProjectView): boolean {
    try {
      return findAllowed(this.context.settings.repos, space, gitUrl) !== undefined;
    } catch {
      // Any member can write any gitUrl. Opening it for a request will say what is wrong.
      return false;
    }
  }
}
