import { Buffer } from "node:buffer";
import { envelopeId } from "../envelope.ts";
import { readChunks } from "../files.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";
import { Intake, MAX_REFUSALS } from "../sync/intake.ts";
import { wakeEndpoint } from "../wake.ts";
import { readArchive } from "./format.ts";

const BATCH_BYTES = 2 * 1024 * 1024;

export interface Imported {
  /** How many envelopes were new here. */
  envelopes: number;
  blobs: number;
  /** Envelopes that wait for a grant or a device record. */
  waiting: number;
  /** Envelopes that had to wait, and for which the quarantine had no room. */
  dropped: number;
  wanted: string[];
  refused: string[];
}

/** Reads a whole archive without storing anything, and returns the space that it is of. */
export async function inspectArchive(path: string): Promise<string> {
  let space = "";
  for await (const entry of readArchive(readChunks(path))) {
    if (entry.t === "header") space = entry.space;
  }
  return space;
}

/** Offers an inspected archive's contents to the gate that a peer's pass. */
export async function importArchive(
  space: PrivateSpace,
  path: string,
  signal: AbortSignal,
): Promise<Imported> {
  const before = { envelopes: space.store.fingerprint("").count, blobs: space.blobs.list().length };
  const intake = new Intake(space, signal);
  const damaged: RejectedDataError[] = [];
  const refuse = (refusal: RejectedDataError): unknown =>
    damaged.length < MAX_REFUSALS && damaged.push(refusal);
  const wanted: string[] = [];
  const offered: string[] = [];
  const reader = readArchive(readChunks(path));
  let entry = (await reader.next()).value;
  const advance = async (): Promise<void> => {
    signal.throwIfAborted();
    entry = (await reader.next()).value;
  };
  /** The bytes of the entries of one type that come next. */
  async function* run(type: "envelope" | "chunk", limit = Infinity): AsyncGenerator<Uint8Array> {
    for (let size = 0; entry?.t === type && size < limit; await advance()) {
      size += entry.bytes.length;
      const bytes = Buffer.from(entry.bytes, "base64");
      // Damage to its author or device would otherwise leave it waiting in the quarantine.
      if (entry.t === "envelope" && envelopeId(bytes) !== entry.id) {
        refuse(
          new RejectedDataError("forged or altered envelope", `${entry.id} does not match its id`),
        );
        continue;
      }
      if (entry.t === "envelope") offered.push(entry.id);
      yield bytes;
    }
  }

  while (entry) {
    if (entry.t === "envelope") {
      await intake.take(await Array.fromAsync(run("envelope", BATCH_BYTES)));
      continue;
    }
    const current = entry;
    await advance();
    if (current.t === "want") wanted.push(current.cid);
    if (current.t !== "blob") continue;
    await space.blobs.add(run("chunk"), current.cid).catch((error) => {
      if (!(error instanceof RejectedDataError)) throw error;
      refuse(error);
    });
  }
  const { refusals, waiting } = await intake.settled();
  space.remember(damaged);
  wakeEndpoint(space.home.directory);
  const named = new Set([...wanted, ...space.wantedBlobs().map(({ cid }) => cid)]);
  return {
    envelopes: space.store.fingerprint("").count - before.envelopes,
    blobs: space.blobs.list().length - before.blobs,
    waiting: space.quarantine.size(),
    dropped: waiting > 0 ? Math.max(0, space.lacking(offered).size - refusals.length) : 0,
    wanted: [...named].filter((cid) => !space.blobs.has(cid)),
    refused: [...refusals, ...damaged].map(({ message }) => message),
  };
}
