import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { z } from "zod";
import { RadialError } from "../../../core/errors.ts";
import type { Home } from "../../../core/home.ts";
import { MAX_BLOB_BYTES, uploadBlob } from "../../../core/pds/blobs.ts";
import { listRecords } from "../../../core/pds/records.ts";
import { writeRecords } from "../../../core/pds/write.ts";
import { nextTid } from "../../../core/records/tid.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { Observation } from "../forge.ts";
import { tooLarge, wholePatch } from "./patch.ts";
import { bodyOf, type Proposal, titleOf } from "./proposal.ts";
import { SH } from "./records.ts";

/** Loose, so that a rewrite keeps whatever another client added. */
export const pullRecord = z.looseObject({
  target: z.looseObject({ repo: z.string(), branch: z.string() }),
  source: z.looseObject({ branch: z.string() }).optional(),
  rounds: z.array(z.looseObject({
    patchBlob: z.looseObject({ ref: z.object({ $link: z.string() }) }),
  })),
  references: z.array(z.string()).optional(),
  createdAt: z.string(),
});

interface Pull {
  uri: string;
  value: z.infer<typeof pullRecord>;
}

/** Adds a round to the agent's open pull for the branch, or opens one. Safe to repeat. */
export async function submitRound(
  proposal: Proposal,
  stateOf: (pull: string) => Promise<Observation["state"] | undefined>,
  signal: AbortSignal,
): Promise<string> {
  const { home, actor, repository, mirror, range, branch, target } = proposal;
  const packed = await promisify(gzip)(await wholePatch(mirror, range, signal));
  if (packed.length > MAX_BLOB_BYTES) throw tooLarge(`${MAX_BLOB_BYTES >> 20} MiB when compressed`);
  const patchBlob = await uploadBlob(home, actor, packed, "application/gzip", signal);
  const own = await newestPull(home, actor.did, proposal, signal);
  const repeated = own?.value.rounds.at(-1)?.patchBlob.ref.$link === patchBlob.ref.$link;
  const state = own?.value.target.branch === target ? await stateOf(own.uri) : undefined;
  const kept = state === "open" || (state === "merged" && range.applied) ? own : undefined;

  const predecessor = [proposal.previous, kept ? undefined : own?.uri]
    .find((uri) => uri !== undefined && uri !== kept?.uri) ??
    (kept ? kept.value.references?.at(-1) : await abandonedPull(proposal, signal));
  const references = new Set([
    ...kept?.value.references ?? [],
    ...predecessor ? [predecessor] : [],
  ]);
  const createdAt = new Date().toISOString();
  const value = {
    createdAt,
    target: { repo: repository.did, branch: target },
    source: { branch },
    ...kept?.value,
    title: titleOf(proposal),
    body: bodyOf(proposal, predecessor),
    rounds: [
      ...kept?.value.rounds ?? [],
      ...kept && (repeated || state === "merged") ? [] : [{ createdAt, patchBlob }],
    ],
    references: references.size > 0 ? [...references] : undefined,
  };
  const rkey = kept ? splitUri(kept.uri).rkey : nextTid();
  const write = { collection: SH.pull, rkey, value, mode: "put" as const };
  return (await writeRecords(home, actor, [write], signal)).refs[0].uri;
}

async function newestPull(
  home: Home,
  author: string,
  { repository, branch }: Proposal,
  signal: AbortSignal,
): Promise<Pull | undefined> {
  return (await listRecords(home, author, SH.pull, signal))
    .flatMap(({ uri, value }) => {
      const pull = pullRecord.safeParse(value).data;
      const matches = pull?.target.repo === repository.did && pull.source?.branch === branch;
      return matches ? [{ uri, value: pull }] : [];
    })
    .sort((a, b) => Date.parse(b.value.createdAt) - Date.parse(a.value.createdAt))[0];
}

/** The pull of an agent that stopped before it wrote its artifact. */
async function abandonedPull(proposal: Proposal, signal: AbortSignal): Promise<string | undefined> {
  const { home, actor, range } = proposal;
  for (const agent of range.agents.filter((did) => did !== actor.did)) {
    const pull = await newestPull(home, agent, proposal, signal).catch((error) => {
      // Whatever stopped that agent may have taken its PDS too, and only a link is at stake.
      if (!(error instanceof RadialError)) throw error;
    });
    if (pull) return pull.uri;
  }
  return undefined;
}
