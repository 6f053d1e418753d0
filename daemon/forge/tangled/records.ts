import { createHash } from "node:crypto";
import { create as createTid } from "@atcute/tid";
import type { Actor } from "../../../core/bus.ts";
import type { Home } from "../../../core/home.ts";
import { writeRecords } from "../../../core/pds/write.ts";

/** `sh.tangled.*`: a pull is a series of patches in its author's repo. */
export const SH = {
  repo: "sh.tangled.repo",
  pull: "sh.tangled.repo.pull",
  status: "sh.tangled.repo.pull.status",
  collaborator: "sh.tangled.repo.collaborator",
  comments: ["sh.tangled.feed.comment", "sh.tangled.repo.pull.comment"],
  key: "sh.tangled.publicKey",
} as const;

/** `org.tangled.*`: a pull is a ticket on the repository's knot. */
export const ORG = {
  declaration: "org.tangled.repo.declaration",
  manifest: "org.tangled.repo.manifest",
  ticket: "org.tangled.track.ticket",
  patch: "org.tangled.review.patch",
  comment: "org.tangled.feed.comment",
  collaborator: "org.tangled.graph.collaborator",
  attestation: "org.tangled.graph.attestation",
  markdown: "org.tangled.markup.markdown",
  key: "org.tangled.key.sshKey",
} as const;

export type Model = "sh.tangled" | "org.tangled";

/** These collections take only TIDs as keys. One made from a hash finds the first write again. */
export function derivedTid(subject: string): string {
  const hash = createHash("sha256").update(subject).digest();
  return createTid(hash.readUIntBE(0, 6), hash.readUInt16BE(6) % 1024);
}

/** Writes a public record about `subject`, unless the actor has one already. */
export async function writeOnce(
  home: Home,
  actor: Actor,
  { collection, subject, fields }: { collection: string; subject: string; fields: object },
  signal: AbortSignal,
): Promise<string> {
  const value = { ...fields, createdAt: new Date().toISOString() };
  const write = { collection, rkey: derivedTid(subject), value, mode: "create" as const };
  return (await writeRecords(home, actor, [write], signal)).refs[0].uri;
}
