import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { RadialError } from "../../errors.ts";
import { envelopeId } from "../envelope.ts";
import { readChunks, writeChunks } from "../files.ts";
import type { PrivateSpace } from "../space.ts";
import { type Entry, headerLine, readArchive } from "./format.ts";

export interface Exported {
  envelopes: number;
  blobs: number;
  /** Blobs that records name and the archive lacks. */
  wanted: string[];
}

/** Writes a replica's envelopes and blobs. It replaces only an earlier archive of the same space. */
export async function exportArchive(space: PrivateSpace, path: string): Promise<Exported> {
  if (statSync(path, { throwIfNoEntry: false })?.size && await spaceIn(path) !== space.uri) {
    throw new RadialError(
      `${path} exists and is not an archive of this space; choose another --out`,
    );
  }
  const summary: Exported = { envelopes: 0, blobs: 0, wanted: [] };
  await writeChunks(path, linesOf(space, summary));
  return summary;
}

async function spaceIn(path: string): Promise<string | undefined> {
  try {
    for await (const entry of readArchive(readChunks(path))) {
      if (entry.t === "header") return entry.space;
    }
  } catch {
    return undefined;
  }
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
