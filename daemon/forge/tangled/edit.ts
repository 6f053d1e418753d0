import { findRecord } from "../../../core/pds/records.ts";
import { writeRecords } from "../../../core/pds/write.ts";
import { nextTid } from "../../../core/records/tid.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { PullEdit, PullState } from "../forge.ts";
import { branchLine } from "./proposal.ts";
import { pullRecord } from "./pulls.ts";
import { ORG, SH } from "./records.ts";
import type { Sources, TangledRepository } from "./repository.ts";
import { PullStates } from "./state.ts";
import { rewriteTicket, textOf } from "./tickets.ts";

/** An `sh.tangled` pull is its author's own record, so it stays as it is for any other agent. */
export async function editPull(
  sources: Sources & { repository: TangledRepository },
  { uri, branch }: { uri: string; branch: string },
  edit: PullEdit,
  signal: AbortSignal,
): Promise<PullState | undefined> {
  const { home, repository } = sources;
  const { actor } = edit;
  const state = await new PullStates(repository, sources).of(uri, signal);
  if (state !== "open") return state;
  const { did, collection, rkey } = splitUri(uri);
  const after = "base" in edit ? "open" : "closed";

  if (collection === ORG.ticket) {
    const ticket = await repository.knot.get(collection, rkey, signal);
    if (!ticket || !textOf(ticket.value.body).includes(branchLine(branch))) return undefined;
    if ("base" in edit && ticket.value.targetBranch === edit.base) return state;
    const fields = "base" in edit ? { targetBranch: edit.base } : { state: after };
    await rewriteTicket({ home, actor, repository }, ticket, fields, signal);
    return after;
  }
  const pull = pullRecord.safeParse((await findRecord(home, uri, signal))?.value).data;
  if (pull?.source?.branch !== branch) return undefined;
  if (did !== actor.did) return state;
  const write = "base" in edit
    ? { collection, rkey, value: { ...pull, target: { ...pull.target, branch: edit.base } } }
    : {
      collection: SH.status,
      rkey: nextTid(),
      value: { pull: uri, status: `${SH.status}.closed`, createdAt: new Date().toISOString() },
    };
  await writeRecords(home, actor, [{ ...write, mode: "put" }], signal);
  return after;
}
