import { createHash, randomUUID } from "node:crypto";
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { CODEC_RAW, fromDigest, toString as cidText } from "@atcute/cid";
import { RejectedDataError } from "./rejected.ts";

export const MAX_BLOB_BYTES = 256 * 1024 * 1024;
export const BLOB_CHUNK_BYTES = 256 * 1024;
export const BLOB_CID_PATTERN = /^bafkrei[a-z2-7]{52}$/;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface HeldBlob {
  cid: string;
  size: number;
}

/** A replica's blobs: one file each, named by the CID of its bytes. */
export class BlobStore {
  private readonly directory: string;

  constructor(replicaDirectory: string) {
    this.directory = join(replicaDirectory, "blobs");
  }

  has(cid: string): boolean {
    return BLOB_CID_PATTERN.test(cid) && existsSync(join(this.directory, cid));
  }

  list(): HeldBlob[] {
    if (!existsSync(this.directory)) return [];
    return readdirSync(this.directory).filter((name) => BLOB_CID_PATTERN.test(name)).sort()
      .map((cid) => ({ cid, size: statSync(join(this.directory, cid)).size }));
  }

  /** Stores a stream whole or not at all. With `expected`, only if that is what it hashes to. */
  async add(chunks: Chunks, expected?: string): Promise<HeldBlob> {
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
    const partial = join(this.directory, `${randomUUID()}.partial`);
    const file = await open(partial, "wx", 0o600);
    try {
      const blob = { cid: "", size: 0 };
      for await (const chunk of checked(chunks, blob, expected)) await file.writeFile(chunk);
      await file.sync();
      await rename(partial, join(this.directory, blob.cid));
      return blob;
    } finally {
      await file.close();
      await rm(partial, { force: true });
    }
  }

  /**
   * The bytes of a held blob. If they no longer match the CID it fails after the last chunk, and
   * sets the file aside, so that the blob is wanted again.
   */
  async *read(cid: string): AsyncGenerator<Uint8Array> {
    const path = join(this.directory, cid);
    const chunks = createReadStream(path, { highWaterMark: BLOB_CHUNK_BYTES });
    try {
      yield* checked(chunks, { cid: "", size: 0 }, cid);
    } catch (error) {
      if (!(error instanceof RejectedDataError)) throw error;
      // Another reader may have moved it first.
      await rename(path, `${path}.damaged`).catch(() => {});
      throw new RejectedDataError(
        "blob mismatch",
        `${cid} is damaged here; run \`radial private sync\``,
      );
    }
  }

  /** Reads a blob through, which sets it aside if it is damaged. */
  async check(cid: string): Promise<void> {
    try {
      for await (const _chunk of this.read(cid));
    } catch (error) {
      if (!(error instanceof RejectedDataError)) throw error;
    }
  }
}

/** Passes the chunks through, and fills in `blob`. */
async function* checked(
  chunks: Chunks,
  blob: HeldBlob,
  expected?: string,
): AsyncGenerator<Uint8Array> {
  const digest = createHash("sha256");
  for await (const chunk of chunks) {
    if ((blob.size += chunk.length) > MAX_BLOB_BYTES) throw oversizedBlob();
    digest.update(chunk);
    yield chunk;
  }
  blob.cid = cidText(fromDigest(CODEC_RAW, digest.digest()));
  if (expected !== undefined && blob.cid !== expected) {
    throw new RejectedDataError(
      "blob mismatch",
      `the bytes given for ${expected} hash to ${blob.cid}`,
    );
  }
}

export function oversizedBlob(): RejectedDataError {
  return new RejectedDataError(
    "oversized blob",
    `the limit is ${MAX_BLOB_BYTES / 2 ** 20} MiB; use a smaller file`,
  );
}
