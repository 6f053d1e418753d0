// Tangled's CI runs on a spindle, which the repository names and anyone may ask about a commit.
import { z } from "zod";
import { checkCommitId } from "../../../core/git/branch.ts";
import { xrpc } from "../../../core/pds/xrpc.ts";
import { type CiVerdict, type Job, job, verdictOf } from "../ci.ts";
import { serviceOf } from "./knot.ts";
import type { TangledRepository } from "./repository.ts";

/** The most that one reply may hold. */
const MAX_PIPELINES = 250;
const MAX_REPLY_BYTES = 8 * 1024 * 1024;
const FAILURES = ["failed", "timeout", "cancelled"];

const reply = z.object({
  pipelines: z.array(z.object({
    commit: z.string(),
    trigger: z.object({ $type: z.string().optional() }),
    workflows: z.array(z.object({
      id: z.string(),
      name: z.string().nullish(),
      status: z.string(),
      error: z.string().nullish(),
    })),
  })).nullable(),
});

/** The reader looks the spindle up once, however many commits it is asked about. */
export function ciReader(
  { model, did: repo, spindle }: TangledRepository,
): (commit: string, signal: AbortSignal) => Promise<CiVerdict> {
  let origin: Promise<string> | undefined;
  return async (commit, signal) => {
    if (spindle === undefined) return {};
    origin ??= spindle.startsWith("did:")
      ? serviceOf(spindle, ["#tangled_spindle"], signal)
      : Promise.resolve(/^https?:\/\//.test(spindle) ? spindle : `https://${spindle}`);
    const params = { repo, commits: checkCommitId(commit), limit: MAX_PIPELINES };
    const call = { params, maxBytes: MAX_REPLY_BYTES, signal };
    const answer = await xrpc(await origin, `${model}.ci.queryPipelines`, call);
    const pipelines = reply.parse(answer).pipelines ?? [];

    // They come newest first, and a workflow's later run for one kind of event replaces its earlier.
    const latest = new Map<string, Job>();
    for (const { trigger, workflows } of pipelines.filter((it) => it.commit === commit).reverse()) {
      for (const { id, name, status, error } of workflows) {
        const verdict = status === "success"
          ? "passed"
          : FAILURES.includes(status)
          ? "failed"
          : "pending";
        latest.set(`${trigger.$type} ${id}`, job(verdict, [`${name || id}: ${status}`, error]));
      }
    }
    const verdict = verdictOf([...latest.values()]);
    return verdict.ci === "passed" && pipelines.length >= MAX_PIPELINES ? {} : verdict;
  };
}
