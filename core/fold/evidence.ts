// What agents have found out about each version: its change, its checks and its pull request.
import type { Stored } from "../records/types.ts";
import { type Folding, pinned } from "./folding.ts";
import { entryOf } from "./partition.ts";
import { isFinished } from "./standing.ts";
import type { ArtifactView } from "./views.ts";

type About = Stored<"change" | "checkRequest" | "checkRun" | "pullState" | "restack">;

/** Gives each artifact the latest record of each kind. */
export function attachEvidence(
  { partition, rules }: Folding,
  artifacts: Map<string, ArtifactView>,
): void {
  const about = ({ value }: About): ArtifactView => artifacts.get(value.artifact.uri)!;
  const unknown = ({ value }: About): string | false =>
    !pinned(artifacts, value.artifact) && "its artifact is unknown or has been rewritten";
  const objection = (record: Stored<"change" | "checkRun">): string | false =>
    rules.roster.notAgent(record) || unknown(record) ||
    record.value.commit !== about(record).commit && "it is of another commit than its artifact's";

  /** When each artifact last got a new commit. What was seen of the one before no longer holds. */
  const movedAt = new Map<ArtifactView, number>();
  const restacks = partition.of(
    "restack",
    (record) =>
      rules.roster.notAgent(record) || unknown(record) ||
      !(about(record).commit && about(record).baseCommit) && "its artifact has no change to move",
  );
  for (const record of restacks) {
    const { onto, conflicts, commit, base, baseCommit, createdAt } = record.value;
    const artifact = about(record);
    const made = artifact.restack?.made ??
      { commit: artifact.commit!, baseCommit: artifact.baseCommit! };
    if (commit !== artifact.commit) movedAt.set(artifact, Date.parse(createdAt));
    Object.assign(artifact, { commit, base, baseCommit, restack: { onto, conflicts, made } });
  }

  for (const record of partition.of("change", objection)) {
    const { count, additions, deletions, withheld, files, parts, round } = record.value;
    const artifact = about(record);
    // The author's own account of its change outranks another's, and any outranks none.
    const settled = artifact.change && !artifact.diffstat!.withheld &&
      (withheld || artifact.change.author === artifact.author);
    if (settled) continue;
    artifact.diffstat = { count, additions, deletions, withheld };
    artifact.change = { ...entryOf(record), files, parts, round };
  }

  for (const record of partition.of("checkRequest", unknown)) {
    about(record).checksAsked = record.value.createdAt;
  }
  for (const record of partition.of("checkRun", objection)) {
    const { commit, results, createdAt } = record.value;
    const artifact = about(record);
    if (Date.parse(createdAt) < Date.parse(artifact.checksAsked ?? createdAt)) continue;
    artifact.checksPassed = results.every(({ exitCode }) => exitCode === 0);
    artifact.checks = {
      ...entryOf(record),
      commit,
      passed: artifact.checksPassed,
      results: results.map(({ name, command, exitCode, durationMs, output, baseFails }) => (
        { name, command, exitCode, durationMs, output, ...baseFails && { baseFails } }
      )),
    };
  }

  // A person reports only a merge that they made, which no later observation undoes.
  const byMerger = (record: Stored<"pullState">): boolean =>
    record.value.state === "merged" && rules.roster.isHuman(record.did);
  const states = partition.of(
    "pullState",
    (record) => !byMerger(record) && rules.roster.notAgent(record) || unknown(record),
  );
  for (const record of [...states, ...states.filter(byMerger)]) {
    const { state, ci, ciDetail, conflicts, baseFails } = record.value;
    const outdated = Date.parse(record.value.createdAt) < (movedAt.get(about(record)) ?? 0);
    about(record).pull = outdated
      ? { ...entryOf(record), state, ci: ci && "pending" }
      : { ...entryOf(record), state, ci, ciDetail, conflicts, baseFails };
  }
}

/** The daemon that wrote a head checks it, unless nobody has any more use for the result. */
export function markPendingChecks({ rules, placed }: Folding, head: ArtifactView): void {
  const { commit, checks, author } = head;
  const due = commit && !checks && !isFinished(head) &&
    rules.roster.member(author)?.kind === "agent";
  if (due && rules.projects.get(placed.project)!.checks.length > 0) head.checksPending = true;
}
