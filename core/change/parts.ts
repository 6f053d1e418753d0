import { z } from "zod";
import { RadialError } from "../errors.ts";
import { CHANGE_FORMAT, MAX_FILES, type Part } from "./format.ts";

const MAX_UNPACKED_BYTES = 32_000_000;

const count = z.int().min(0);
const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);
const mode = z.string().regex(/^[0-7]{6}$/);

const FILE = z.object({
  path: z.string(),
  from: z.string().optional(),
  pathBytes: z.tuple([z.string(), z.string()]).optional(),
  status: z.enum(["added", "deleted", "modified", "renamed"]),
  additions: count,
  deletions: count,
  before: objectId,
  after: objectId,
  modes: z.tuple([mode, mode]),
  binary: z.boolean().optional(),
  lossy: z.boolean().optional(),
  generated: z.boolean().optional(),
  part: count.optional(),
  length: count,
});

const CONTENT = z.object({
  hunks: z.string(),
  text: z.string().optional(),
  pictures: z.object({ before: z.base64().optional(), after: z.base64().optional() }).optional(),
});

const COMPARISON = z.object({
  since: z.string().optional(),
  files: z.array(FILE).max(MAX_FILES),
  unlisted: count,
});

const PART: z.ZodType<Part> = z.object({
  format: z.literal(CHANGE_FORMAT),
  comparisons: z.array(COMPARISON).optional(),
  contents: z.record(z.string(), CONTENT),
});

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
