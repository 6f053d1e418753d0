// What an agent saw of an implementation. Each agent keeps one record of a kind for each version.
import { RadialError } from "../errors.ts";
import { mergeState } from "../fold/standing.ts";
import type { Records, Ref } from "../records/types.ts";
import { derivedKey } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import { pin } from "../records/uri.ts";
import { findArtifact } from "./lookup.ts";
import {
  type ActionContext,
  indexOf,
  now,
  placement,
  requireAgent,
  requireMember,
  supersede,
  writeOne,
} from "./write.ts";

export type ChecksInput = { artifact: Locator } & Pick<Records["checkRun"], "commit" | "results">;

export type PullInput =
  & { artifact: Locator }
  & Pick<Records["pullState"], "state" | "ci" | "ciDetail" | "conflicts" | "baseFails">;

export async function recordChecks(context: ActionContext, input: ChecksInput): Promise<Ref> {
  const index = indexOf(context);
  requireAgent(index, context.actor, "record checks");
  const artifact = findArtifact(index, input.artifact);
  return await writeOne(context, "checkRun", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    commit: input.commit,
    results: input.results,
    createdAt: now(artifact.checks?.createdAt, artifact.checksAsked),
  }, { rkey: derivedKey(artifact.uri, artifact.cid), mode: "put" });
}

/** The last run stops counting, so the checks are pending again. */
export async function rerunChecks(
  context: ActionContext,
  input: { artifact: Locator },
): Promise<Ref> {
  const index = indexOf(context);
  requireMember(index, context.actor);
  const artifact = findArtifact(index, input.artifact);
  const { id, head, ended, pull, checks, checksPending } = artifact;
  const reason = [
    checksPending && "they are pending already; wait for them",
    !head && "it is not the latest version; name that",
    ended && "its goal has ended; reopen it first",
    pull && pull.state !== "open" && `it is ${mergeState(artifact)}`,
    index.project(artifact.project)!.checks.length === 0 &&
    "its project has none; add one with `radial project edit --check`",
    (!checks || index.member(artifact.author)?.kind !== "agent") &&
    "only an agent member's implementation is checked",
  ].find(Boolean);
  if (reason) throw new RadialError(`cannot run the checks on ${id} again: ${reason}`);
  return await writeOne(context, "checkRequest", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    createdAt: now(checks!.createdAt),
  });
}

export type RestackInput =
  & { artifact: Locator }
  & Pick<Records["restack"], "onto" | "commit" | "base" | "baseCommit" | "conflicts">;

export async function recordRestack(context: ActionContext, input: RestackInput): Promise<Ref> {
  const index = indexOf(context);
  requireAgent(index, context.actor, "move a version onto its stack");
  const artifact = findArtifact(index, input.artifact);
  const after = supersede(
    context,
    artifact.target,
    "restack",
    ({ value }) => value.artifact.uri === artifact.uri,
  );
  return await writeOne(context, "restack", {
    ...placement(index, artifact.target),
    ...input,
    artifact: pin(artifact),
    createdAt: now(after, artifact.pull?.createdAt),
  });
}

export async function recordPull(context: ActionContext, input: PullInput): Promise<Ref> {
  const index = indexOf(context);
  if (input.state === "merged") requireMember(index, context.actor);
  else requireAgent(index, context.actor, "record a pull request's state");
  const artifact = findArtifact(index, input.artifact);
  return await writeOne(context, "pullState", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    state: input.state,
    ci: input.ci,
    ciDetail: input.ciDetail,
    conflicts: input.conflicts,
    baseFails: input.baseFails,
    createdAt: now(artifact.pull?.createdAt),
  }, { rkey: derivedKey(artifact.uri, artifact.cid), mode: "put" });
}
