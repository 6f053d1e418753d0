// A change is what one version of some code altered, in a form that needs no git to read.
//
// Its record names a list of blobs, each gzipped JSON. The first lists the changed files: against
// the base, and against each earlier version. It also holds the first few files' contents, so one
// fetch shows something however large the change is. The other blobs hold the remaining contents.
import { z } from "zod";
import { RadialError } from "../errors.ts";

export const CHANGE_FORMAT = 1;
export const CHANGE_MEDIA_TYPE = "application/gzip";
export const MAX_FILES = 3000;
/** Of one file's hunks, of its whole text, and of one picture. */
export const MAX_FILE_BYTES = 1_000_000;
/** Of all contents together. */
export const MAX_CHANGE_BYTES = 20_000_000;
/** How many earlier versions a change is compared with. */
export const MAX_EARLIER_VERSIONS = 10;
const MAX_UNPACKED_BYTES = 32_000_000;

const count = z.int().min(0);
const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);
const mode = z.string().regex(/^[0-7]{6}$/);

const FILE = z.object({
  path: z.string(),
  /** Where a renamed file was. */
  from: z.string().optional(),
  status: z.enum(["added", "deleted", "modified", "renamed"]),
  additions: count,
  deletions: count,
  /** Git's id and mode for each side. They are zeros on a side that has no file. */
  before: objectId,
  after: objectId,
  modes: z.tuple([mode, mode]),
  binary: z.boolean().optional(),
  generated: z.boolean().optional(),
  /** The blob that holds its content. Absent past a size limit. */
  part: count.optional(),
  /** Of its hunks. */
  length: count,
});

const CONTENT = z.object({
  /** As git prints them, from the first `@@`. */
  hunks: z.string(),
  /** The whole of the new file, unless it is too large or the hunks say it all. */
  text: z.string().optional(),
  /** In base64. */
  pictures: z.object({ before: z.base64().optional(), after: z.base64().optional() }).optional(),
});

const COMPARISON = z.object({
  /** The URI of an earlier version. Absent for the base. */
  since: z.string().optional(),
  files: z.array(FILE).max(MAX_FILES),
  /** How many files there were no room to list. */
  unlisted: count,
});

const PART = z.object({
  format: z.literal(CHANGE_FORMAT),
  comparisons: z.array(COMPARISON).optional(),
  /** By `contentKey`. */
  contents: z.record(z.string(), CONTENT),
});

export type ChangedFile = z.infer<typeof FILE>;
export type Content = z.infer<typeof CONTENT>;
export type Comparison = z.infer<typeof COMPARISON>;
export type Part = z.infer<typeof PART>;

export function contentKey({ before, after }: Pick<ChangedFile, "before" | "after">): string {
  return `${before}..${after}`;
}

export function packPart(part: Part): Promise<Uint8Array> {
  const json = new Blob([JSON.stringify(part)]).stream();
  return new Response(json.pipeThrough(new CompressionStream("gzip"))).bytes();
}

/** Any member's daemon may have made these bytes, so their size and shape are checked. */
export async function unpackPart(bytes: Uint8Array): Promise<Part> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, out): void {
      if ((size += chunk.length) > MAX_UNPACKED_BYTES) throw new RangeError("too large");
      out.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes as BlobPart]).stream()
    .pipeThrough(new DecompressionStream("gzip")).pipeThrough(bounded);
  const json = await new Response(stream).json().catch(() => undefined);
  const { data } = PART.safeParse(json);
  if (data) return data;
  throw new RadialError(
    json?.format > CHANGE_FORMAT
      ? "the diff was published by a newer Radial; upgrade to read it"
      : "the published diff is damaged; read the code with `radial artifact checkout`",
  );
}
