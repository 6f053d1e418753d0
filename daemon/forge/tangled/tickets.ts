// On Tangled a pull is a ticket with one patch for each round, and making one takes several writes.
//
// A daemon may die between any two, so each step first looks for its own earlier effect. If it died
// after creating the ticket, the next attempt finds that by the branch named in its last line, sees
// that it has no patch for these commits, and adds just that.
import { z } from "zod";
import { HttpError } from "../../../core/identity/http.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { KnotRecord, Receipt } from "./knot.ts";
import { bodyOf, branchLine, type Proposal, titleOf } from "./proposal.ts";
import { ORG, writeOnce } from "./records.ts";

/** The knot stamps each version of a record with who wrote it. */
const EDITOR = "x-tngl-editor";

type Writer = Pick<Proposal, "home" | "actor" | "repository">;

const markdown = z.object({ text: z.string() });
const oid = z.object({ oid: z.string() });
const patchRecord = z.object({ base: oid, head: oid, createdAt: z.string() });

/** Adds a patch to the branch's open ticket, or opens one. Safe to repeat. */
export async function submitTicket(proposal: Proposal, signal: AbortSignal): Promise<string> {
  const found = await findTicket(proposal, signal);
  if (found === undefined) return await openTicket(proposal, proposal.previous, signal);
  if (found.value.state !== "open") return found.uri;
  try {
    await addPatch(proposal, found.uri, signal);
  } catch (error) {
    const forbidden = error instanceof HttpError && error.status === 403;
    if (!forbidden || found.value[EDITOR] === proposal.actor.did) throw error;
    return await openTicket(proposal, found.uri, signal);
  }
  // What someone else wrote there is left as it is.
  if (found.value[EDITOR] === proposal.actor.did) await reword(proposal, found, signal);
  return found.uri;
}

/**
 * The knot picks a ticket's key, so an attempt that crashed is found by its text. Anyone can write
 * that text, so it counts only from this agent or from one whose commits are on the branch.
 */
async function findTicket(
  { repository: { knot, did }, actor, previous = "", branch, target, range }: Proposal,
  signal: AbortSignal,
): Promise<KnotRecord | undefined> {
  const usable = (value: KnotRecord["value"]): boolean =>
    value.targetBranch === target &&
    (value.state === "open" || (value.state === "completed" && range.applied));
  const revised = previous.startsWith(`at://${did}/${ORG.ticket}/`)
    ? await knot.get(ORG.ticket, splitUri(previous).rkey, signal)
    : undefined;
  const continued = revised && usable(revised.value) ? revised : undefined;
  if (continued?.value[EDITOR] === actor.did) return continued;
  const marked = await knot.list(
    ORG.ticket,
    (value) => usable(value) && textOf(value.body).trimEnd().endsWith(branchLine(branch)),
    signal,
  );
  const by = (agent: string): KnotRecord | undefined =>
    marked.find(({ value }) => value[EDITOR] === agent);
  const found = by(actor.did) ?? continued ?? range.agents.map(by).find(Boolean);
  if (found || marked.length === 0) return found;
  // A maintainer who labels or merges a ticket becomes its editor, but a patch is never edited.
  const trusted = new Set<unknown>([actor.did, ...range.agents]);
  const patches = await knot.list(ORG.patch, (value) => trusted.has(value[EDITOR]), signal);
  return marked.find(({ uri }) => patches.some(({ value }) => value.ticket === splitUri(uri).rkey));
}

async function openTicket(
  proposal: Proposal,
  succeeds: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const record = {
    $type: ORG.ticket,
    ...wordsOf(proposal, succeeds),
    state: "open",
    targetBranch: proposal.target,
    createdAt: new Date().toISOString(),
  };
  const input = { collection: ORG.ticket, record };
  const { uri } = await write(proposal, "com.atproto.repo.createRecord", input, signal);
  await submitPatch(proposal, uri, signal);
  return uri;
}

async function reword(proposal: Proposal, ticket: KnotRecord, signal: AbortSignal): Promise<void> {
  await attest(proposal, ticket, signal);
  const { value } = ticket;
  const succeeds = /\n\nContinues (\S+)\n\n.*\n\n.*$/.exec(textOf(value.body).trimEnd())?.[1];
  const words = wordsOf(proposal, succeeds);
  if (words.title.text === textOf(value.title) && words.body.text === textOf(value.body)) return;
  await rewriteTicket(proposal, ticket, words, signal);
}

export async function rewriteTicket(
  writer: Writer,
  ticket: KnotRecord,
  fields: object,
  signal: AbortSignal,
): Promise<void> {
  const stored = Object.entries(ticket.value).filter(([name]) => !name.startsWith("x-tngl-"));
  await write(writer, "com.atproto.repo.putRecord", {
    collection: ORG.ticket,
    rkey: splitUri(ticket.uri).rkey,
    swapRecord: ticket.cid,
    record: { ...Object.fromEntries(stored), ...fields },
  }, signal);
}

/** Unless the ticket's newest patch is this one, left by an attempt that did not finish. */
async function addPatch(proposal: Proposal, ticket: string, signal: AbortSignal): Promise<void> {
  const { repository, actor, range } = proposal;
  const { rkey } = splitUri(ticket);
  const [newest] = (await repository.knot.list(ORG.patch, (value) => value.ticket === rkey, signal))
    .flatMap((record) => {
      const patch = patchRecord.safeParse(record.value).data;
      return patch ? [{ ...patch, record }] : [];
    })
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
  if (newest?.head.oid !== range.commits.at(-1) || newest.base.oid !== range.base) {
    await submitPatch(proposal, ticket, signal);
  } else if (newest.record.value[EDITOR] === actor.did) {
    await attest(proposal, newest.record, signal);
  }
}

async function submitPatch(proposal: Proposal, ticket: string, signal: AbortSignal): Promise<void> {
  const { repository, range, branch } = proposal;
  const patch = {
    ticket: splitUri(ticket).rkey,
    base: { oid: range.base },
    head: { oid: range.commits.at(-1) },
    sourceRepo: repository.did,
    sourceBranch: branch,
  };
  await write(proposal, "org.tangled.review.submitPatch", { patch }, signal);
}

async function write(
  writer: Writer,
  nsid: string,
  input: object,
  signal: AbortSignal,
): Promise<Receipt> {
  const receipt = await writer.repository.knot.write(writer, nsid, input, signal);
  await attest(writer, receipt, signal);
  return receipt;
}

/** A knot only claims that the agent wrote a record. This is the agent saying so. */
async function attest(
  { home, actor }: Writer,
  receipt: Receipt,
  signal: AbortSignal,
): Promise<void> {
  const { uri, cid, "x-tngl-change": change } = receipt;
  const fields = { subject: { uri, cid }, change };
  await writeOnce(
    home,
    actor,
    { collection: ORG.attestation, subject: `${uri}#${cid}`, fields },
    signal,
  );
}

function wordsOf(
  proposal: Proposal,
  succeeds: string | undefined,
): Record<"title" | "body", { $type: string; text: string }> {
  return {
    title: { $type: `${ORG.markdown}#inline`, text: titleOf(proposal) },
    body: { $type: ORG.markdown, text: bodyOf(proposal, succeeds) },
  };
}

export function textOf(value: unknown): string {
  return markdown.safeParse(value).data?.text ?? "";
}
