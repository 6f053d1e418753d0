// What Tangled's lexicons demand of the records that Radial writes. Unknown fields are refused.
import { Buffer } from "node:buffer";
import { isValidAtUri, isValidDid, isValidRecordKey, isValidTid } from "@atproto/syntax";
import { z } from "zod";

const graphemes = (text: string) => [...new Intl.Segmenter().segment(text)].length;
const text = (bytes: number, most = bytes) =>
  z.string().refine((value) => Buffer.byteLength(value) <= bytes && graphemes(value) <= most);
const did = z.string().refine(isValidDid);
const atUri = z.string().refine((value) => isValidAtUri(value));
const createdAt = z.iso.datetime();
const oid = z.strictObject({ oid: z.string().min(40).max(64) });
const typed = <Shape extends z.ZodRawShape>($type: string, shape: Shape) =>
  z.strictObject({ $type: z.literal($type), ...shape });

export const TICKET = typed("org.tangled.track.ticket", {
  title: typed("org.tangled.markup.markdown#inline", { text: text(1024, 256) }),
  body: typed("org.tangled.markup.markdown", { text: text(262_144, 65_536) }).optional(),
  state: z.enum(["open", "closed", "completed"]),
  targetBranch: text(244).optional(),
  createdAt,
});

export const SUBMIT_PATCH = z.strictObject({
  repo: did,
  patch: z.strictObject({
    ticket: z.string().refine(isValidRecordKey),
    base: oid,
    head: oid,
    sourceRepo: did,
    sourceBranch: text(244).optional(),
  }),
});

const ON_PDS: Record<string, z.ZodType> = {
  "sh.tangled.publicKey": typed("sh.tangled.publicKey", {
    key: text(4096),
    name: z.string(),
    createdAt,
  }),
  "sh.tangled.repo.pull": typed("sh.tangled.repo.pull", {
    title: z.string(),
    body: z.string().optional(),
    target: z.strictObject({ repo: did, branch: z.string() }),
    source: z.strictObject({ repo: did.optional(), branch: z.string() }).optional(),
    rounds: z.array(z.strictObject({
      createdAt,
      patchBlob: typed("blob", {
        ref: z.strictObject({ $link: z.string() }),
        mimeType: z.literal("application/gzip"),
        size: z.int(),
      }),
    })),
    references: z.array(atUri).optional(),
    createdAt,
  }),
  "org.tangled.key.sshKey": typed("org.tangled.key.sshKey", {
    publicKey: text(4096),
    name: text(255),
    usages: z.array(z.enum(["auth", "sign"])).min(1).optional(),
    createdAt,
  }),
  "org.tangled.graph.attestation": typed("org.tangled.graph.attestation", {
    subject: z.strictObject({ uri: atUri, cid: z.string() }),
    change: z.string().optional(),
    createdAt,
  }),
};

/** Throws unless a record in an agent's repo is valid, its key included. */
export function checkRecord({ uri, value }: { uri: string; value: unknown }): void {
  const [collection, rkey] = uri.split("/").slice(3);
  if (!ON_PDS[collection]) return;
  if (!isValidTid(rkey)) throw new Error(`${uri} must have a TID as its key`);
  ON_PDS[collection].parse(value);
}
