import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { RadialError } from "../../errors.ts";
import { plural } from "../../text/plural.ts";
import { envelopeId } from "../envelope.ts";
import { readChunks, writeChunks } from "../files.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";
import { type Entry, headerLine, readArchive } from "./format.ts";

export interface Exported {
  envelopes: number;
  blobs: number;
  /** Blobs that records name and the archive lacks. */
  wanted: string[];
}

/** Writes a replica's envelopes and blobs. It replaces only an archive that holds nothing more. */
export async function exportArchive(space: PrivateSpace, path: string): Promise<Exported> {
  for (const { cid } of space.blobs.list()) await space.blobs.check(cid);
  if (statSync(path, { throwIfNoEntry: false })?.size) await refuseLoss(space, path);
  const summary: Exported = { envelopes: 0, blobs: 0, wanted: [] };
  await writeChunks(path, linesOf(space, summary));
  return summary;
}

/** A replica that was wiped, or is still catching up, must not overwrite the good backup. */
async function refuseLoss(space: PrivateSpace, path: string): Promise<void> {
  const ids: string[] = [];
  let uri: string | undefined;
  let blobs = 0;
  try {
    for await (const entry of readArchive(readChunks(path))) {
      if (entry.t === "header") uri = entry.space;
      if (uri !== space.uri) break;
      if (entry.t === "envelope") ids.push(entry.id);
      if (entry.t === "blob" && !space.blobs.has(entry.cid)) blobs++;
    }
  } catch (error) {
    // A damaged archive is judged by as much of it as can be read.
    if (!(error instanceof RejectedDataError)) throw error;
  }
  if (uri !== space.uri) {
    throw new RadialError(
      `${path} exists and is not an archive of this space; choose another --out`,
    );
  }
  const { size } = space.lacking(ids);
  if (size + blobs === 0) return;
  throw new RadialError(
    `${path} holds ${plural(size, "envelope")} and ${plural(blobs, "blob")} that this replica ` +
      "lacks; import it first, or choose another --out",
  );
}

async function* linesOf(space: PrivateSpace, summary: Exported): AsyncGenerator<string> {
  const { store, quarantine, blobs } = space;
  let entries = 0;
  const line = (entry: Entry): string => {
    entries++;
    return `${JSON.stringify(entry)}\n`;
  };
  const envelopeLines = (batch: Uint8Array[]): string => {
    summary.envelopes += batch.length;
    return batch.map((bytes) =>
      line({ t: "envelope", id: envelopeId(bytes), bytes: base64(bytes) })
    ).join("");
  };
  yield headerLine(space.uri);
  for (const batch of store.read([""])) yield envelopeLines(batch);
  yield envelopeLines(quarantine.by(quarantine.authors()).map(({ bytes }) => bytes));
  summary.wanted = space.wantedBlobs().map(({ cid }) => cid);
  for (const { cid } of blobs.list()) {
    summary.blobs++;
    yield line({ t: "blob", cid });
    for await (const bytes of blobs.read(cid)) yield line({ t: "chunk", bytes: base64(bytes) });
  }
  for (const cid of summary.wanted) yield line({ t: "want", cid });
  yield line({ t: "end", entries });
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64");
}
