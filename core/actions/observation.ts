// What an agent saw of an implementation. Each agent keeps one record of a kind for each version.
import type { Records, Ref } from "../records/types.ts";
import { derivedKey } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import { pin } from "../records/uri.ts";
import { findArtifact } from "./lookup.ts";
import { type ActionContext, indexOf, now, placement, requireAgent, writeOne } from "./write.ts";

export type ChecksInput = { artifact: Locator } & Pick<Records["checkRun"], "commit" | "results">;

export type PullInput =
  & { artifact: Locator }
  & Pick<Records["pullState"], "state" | "ci" | "ciDetail">;

export async function recordChecks(context: ActionContext, input: ChecksInput): Promise<Ref> {
  const index = indexOf(context);
  requireAgent(index, context.actor, "record checks");
  const artifact = findArtifact(index, input.artifact);
  return await writeOne(context, "checkRun", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    commit: input.commit,
    results: input.results,
    createdAt: now(artifact.checks?.createdAt),
  }, { rkey: derivedKey(artifact.uri, artifact.cid), mode: "put" });
}

export async function recordPull(context: ActionContext, input: PullInput): Promise<Ref> {
  const index = indexOf(context);
  requireAgent(index, context.actor, "record a pull request's state");
  const artifact = findArtifact(index, input.artifact);
  return await writeOne(context, "pullState", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    state: input.state,
    ci: input.ci,
    ciDetail: input.ciDetail,
    createdAt: now(artifact.pull?.createdAt),
  }, { rkey: derivedKey(artifact.uri, artifact.cid), mode: "put" });
}
