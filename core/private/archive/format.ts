// An archive is JSON Lines: a header, envelopes, blobs in chunks, the want list, and an end line.
import { Buffer } from "node:buffer";
import { z } from "zod";
import { RadialError } from "../../errors.ts";
import { parseJson } from "../../text/json.ts";
import { BLOB_CID_PATTERN } from "../blobs.ts";
import { MAX_ENVELOPE_BYTES } from "../envelope.ts";
import { RejectedDataError } from "../rejected.ts";

export const ARCHIVE_FORMAT = "radial-archive";
export const ARCHIVE_VERSION = 1;
/** Leaves room for an oversized envelope to be refused as one. */
export const MAX_LINE_BYTES = 4 * MAX_ENVELOPE_BYTES;

const NEWLINE = 0x0a;

const cid = z.string().regex(BLOB_CID_PATTERN);
const HEADER = z.object({
  format: z.literal(ARCHIVE_FORMAT),
  version: z.int().min(1),
  space: z.string(),
});
const ENTRY = z.discriminatedUnion("t", [
  z.object({ t: z.literal("envelope"), id: z.string().regex(/^[0-9a-f]{32}$/), bytes: z.string() }),
  z.object({ t: z.literal("blob"), cid }),
  z.object({ t: z.literal("chunk"), bytes: z.string() }),
  z.object({ t: z.literal("want"), cid }),
  z.object({ t: z.literal("end"), entries: z.int() }),
]);

export type Entry = z.output<typeof ENTRY>;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export function headerLine(space: string): string {
  return `${JSON.stringify({ format: ARCHIVE_FORMAT, version: ARCHIVE_VERSION, space })}\n`;
}

/** The space, and then each entry. It throws unless the end line is there and counts them all. */
export async function* readArchive(
  chunks: Chunks,
): AsyncGenerator<Entry | { t: "header"; space: string }> {
  let previous: string | undefined;
  let entries = 0;
  for await (const { text, number, complete } of linesOf(chunks)) {
    if (previous === undefined) {
      yield { t: previous = "header", space: parseHeader(text, complete) };
      continue;
    }
    const entry = ENTRY.safeParse(parseJson(text)).data;
    if (!entry && !complete) break;
    const stray = entry?.t === "chunk" && previous !== "blob" && previous !== "chunk";
    if (!entry || stray || previous === "end") {
      throw new RejectedDataError(
        "malformed archive",
        `line ${number} is not valid there; use another backup`,
      );
    }
    if (entry.t === "end" && entry.entries !== entries) {
      const detail = `it has ${entries} entries of ${entry.entries}; use another backup`;
      throw new RejectedDataError("truncated archive", detail);
    }
    entries++;
    previous = entry.t;
    yield entry;
  }
  if (previous !== "end") throw truncated();
}

function parseHeader(text: string, complete: boolean): string {
  const header = HEADER.safeParse(parseJson(text)).data;
  if (!header) {
    const start = `{"format":"${ARCHIVE_FORMAT}"`;
    if (!complete && start.startsWith(text.slice(0, start.length))) throw truncated();
    throw new RejectedDataError(
      "malformed archive",
      "it is not an archive; give a file that `radial private export` wrote",
    );
  }
  if (header.version === ARCHIVE_VERSION) return header.space;
  throw new RadialError(
    `the archive has format ${header.version}, from a newer Radial; upgrade this one`,
  );
}

function truncated(): RejectedDataError {
  return new RejectedDataError(
    "truncated archive",
    "it stops before its end line; copy it again, or use another backup",
  );
}

/** The lines that are not blank, trimmed, which also drops a BOM and carriage returns. */
async function* linesOf(
  chunks: Chunks,
): AsyncGenerator<{ text: string; number: number; complete: boolean }> {
  let rest = Buffer.alloc(0);
  let number = 1;
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    for (let end; (end = rest.indexOf(NEWLINE)) >= 0; rest = rest.subarray(end + 1), number++) {
      const text = rest.toString("utf8", 0, end).trim();
      if (text) yield { text, number, complete: true };
    }
    if (rest.length > MAX_LINE_BYTES) {
      throw new RejectedDataError(
        "malformed archive",
        `line ${number} is over the limit of ${MAX_LINE_BYTES} bytes; use another backup`,
      );
    }
  }
  const text = rest.toString().trim();
  if (text) yield { text, number, complete: false };
}
