import { z } from "zod";
import { listRecords } from "../../../core/pds/records.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { PullComment } from "../forge.ts";
import { ORG, SH } from "./records.ts";
import type { Sources, TangledRepository } from "./repository.ts";

const commentRecord = z.object({
  subject: z.object({ uri: z.string() }).optional(),
  pull: z.string().optional(),
  body: z.string().or(z.object({ text: z.string() }).transform(({ text }) => text)),
  createdAt: z.string(),
  "x-tngl-editor": z.string().optional(),
});

const collaboratorRecord = z.object({ subject: z.string(), repo: z.string() });

/** Those of the repository's owner and collaborators, on a pull or on one of its rounds. */
export async function pullComments(
  repository: TangledRepository,
  sources: Sources,
  pull: string,
  signal: AbortSignal,
): Promise<PullComment[]> {
  const { did, collection } = splitUri(pull);
  if (collection === SH.pull) return await onPdses(repository, sources, pull, signal);
  return did === repository.did ? await onKnot(repository, pull, signal) : [];
}

async function onKnot(
  { knot, owner }: TangledRepository,
  ticket: string,
  signal: AbortSignal,
): Promise<PullComment[]> {
  const { rkey } = splitUri(ticket);
  const [collaborators, rounds, comments] = await Promise.all([
    knot.list(ORG.collaborator, () => true, signal),
    knot.list(ORG.patch, (value) => String(value.ticket) === rkey, signal),
    knot.list(ORG.comment, () => true, signal),
  ]);
  const writers = [owner, ...collaborators.map(({ uri }) => splitUri(uri).rkey)];
  const subjects = [ticket, ...rounds.map(({ uri }) => uri)];
  return comments.flatMap(({ value }) => {
    const { data } = commentRecord.safeParse(value);
    const author = data?.["x-tngl-editor"] ?? "";
    if (!data || !writers.includes(author) || !subjects.includes(data.subject?.uri ?? "")) {
      return [];
    }
    return { author, createdAt: data.createdAt, body: data.body };
  });
}

async function onPdses(
  { owner, did }: TangledRepository,
  { home }: Sources,
  pull: string,
  signal: AbortSignal,
): Promise<PullComment[]> {
  const collaborators = (await listRecords(home, owner, SH.collaborator, signal))
    .flatMap(({ value }) => collaboratorRecord.safeParse(value).data ?? [])
    .filter(({ repo }) => repo === did).map(({ subject }) => subject);
  const comments: PullComment[] = [];
  for (const author of new Set([owner, ...collaborators])) {
    for (const collection of SH.comments) {
      for (const { value } of await listRecords(home, author, collection, signal)) {
        const { data } = commentRecord.safeParse(value);
        if (!data || (data.subject?.uri ?? data.pull) !== pull) continue;
        comments.push({ author, createdAt: data.createdAt, body: data.body });
      }
    }
  }
  return comments;
}
