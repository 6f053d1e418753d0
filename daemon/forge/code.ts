// What the daemon reads of an artifact's code, all of it from its own mirror.
import { type FileSource, numbered } from "../../core/change/places.ts";
import { RadialError } from "../../core/errors.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import { isRecent } from "../../core/recent.ts";
import { buildChange, type Change } from "../git/change.ts";
import type { Mirror } from "../git/mirror.ts";
import { baseOf, tipOf, trunkOf } from "../git/snapshot.ts";
import { inScratch, trialMerge } from "../git/trial.ts";

/** A base is fetched this often, at most, only to look for conflicts. */
export const CONFLICT_POLL_MS = 60_000;
const MAX_REMEMBERED = 10_000;

export class Code {
  readonly #verdicts = new Map<string, boolean>();
  #fetchedAt = 0;

  constructor(private readonly mirror: Mirror, private readonly defaultBranch?: string) {}

  /** `earlier` are the versions before it, newest first. */
  async change(
    artifact: ArtifactSummary,
    earlier: ArtifactSummary[],
    signal: AbortSignal,
  ): Promise<Change> {
    const commit = await this.#obtain(artifact.commit!, signal);
    const held: { uri: string; commit: string }[] = [];
    for (const { uri, commit } of earlier) {
      if (commit && await this.mirror.obtain(checkCommitId(commit), signal)) {
        held.push({ uri, commit });
      }
    }
    const baseCommit = await this.#baseCommit(artifact, signal);
    return await buildChange(this.mirror, { commit, baseCommit, earlier: held }, signal);
  }

  /** The files of an artifact's commit. A document's are those of `fallback`, what a turn sees. */
  files(artifact: ArtifactSummary, fallback: string, signal: AbortSignal): FileSource {
    return async (path, side) => {
      const commit = side === "before"
        ? await this.#baseCommit(artifact, signal)
        : checkCommitId(artifact.commit ?? fallback);
      const name = `${commit}:${path}`;
      const type = await this.mirror.tryGit(["cat-file", "-t", name], { signal });
      if (type.code !== 0) return null;
      if (type.stdout !== "blob\n") return new Map();
      return numbered((await this.mirror.tryGit(["cat-file", "blob", name], { signal })).stdout);
    };
  }

  /** Whether merging it into its base, as that is now, would conflict. */
  async conflicts({ commit, base }: ArtifactSummary, signal: AbortSignal): Promise<boolean> {
    const { mirror } = this;
    if (mirror.latest === undefined || !isRecent(this.#fetchedAt, CONFLICT_POLL_MS)) {
      this.#fetchedAt = Date.now();
      await mirror.refresh(signal);
    }
    const tip = tipOf(mirror.latest!, base) ?? trunkOf(mirror.latest!, this.defaultBranch);
    if (!tip || !commit) return false;
    const key = `${tip.commit} ${checkCommitId(commit)}`;
    if (!this.#verdicts.has(key)) {
      const merge = await mirror.obtain(commit, signal) &&
        await inScratch(
          mirror,
          signal,
          (options) => trialMerge(mirror, tip.commit, commit, options),
        );
      if (this.#verdicts.size >= MAX_REMEMBERED) this.#verdicts.clear();
      this.#verdicts.set(key, merge ? !merge.clean : false);
    }
    return this.#verdicts.get(key)!;
  }

  /** A person's implementation, or an early one, does not say what it was made from. */
  async #baseCommit(artifact: ArtifactSummary, signal: AbortSignal): Promise<string> {
    const { mirror, defaultBranch } = this;
    const { baseCommit, base, commit } = artifact;
    if (baseCommit) return await this.#obtain(baseCommit, signal);
    const snapshot = await mirror.refresh(signal);
    const tip = tipOf(snapshot, base) ?? trunkOf(snapshot, defaultBranch) ??
      baseOf(snapshot, defaultBranch);
    return await mirror.git(["merge-base", checkCommitId(commit!), tip.commit], { signal });
  }

  async #obtain(commit: string, signal: AbortSignal): Promise<string> {
    if (await this.mirror.obtain(checkCommitId(commit), signal)) return commit;
    throw new RadialError(`the repository has no commit ${commit}; push it there`);
  }
}
