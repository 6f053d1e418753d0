import { createHash, type Hash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { CODEC_RAW, fromDigest, toString as cidText } from "@atcute/cid";
import { SNAPSHOT_FOLDER } from "../replica/damage.ts";
import { namesIn } from "../stored.ts";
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
  private readonly spares: string;

  constructor(replicaDirectory: string) {
    this.directory = join(replicaDirectory, "blobs");
    this.spares = join(replicaDirectory, SNAPSHOT_FOLDER, "blobs");
  }

  has(cid: string): boolean {
    return BLOB_CID_PATTERN.test(cid) &&
      (fs.existsSync(join(this.directory, cid)) || this.restore(cid));
  }

  list(): HeldBlob[] {
    return [...new Set([this.directory, this.spares].flatMap(namesIn))]
      .filter((name) => this.has(name)).sort()
      .map((cid) => ({ cid, size: fs.statSync(join(this.directory, cid)).size }));
  }

  /** Gives each blob a spare, which takes its place if it is lost or damaged. */
  spareAll(): void {
    for (const cid of new Set(namesIn(this.directory)).difference(new Set(namesIn(this.spares)))) {
      if (BLOB_CID_PATTERN.test(cid)) copyIfSound(cid, this.directory, this.spares);
    }
  }

  private restore(cid: string): boolean {
    return fs.existsSync(join(this.spares, cid)) && copyIfSound(cid, this.spares, this.directory);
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
   * sets the file aside, so that its spare takes its place or the blob is wanted again.
   */
  async *read(cid: string): AsyncGenerator<Uint8Array> {
    const path = join(this.directory, cid);
    const chunks = fs.createReadStream(path, { highWaterMark: BLOB_CHUNK_BYTES });
    try {
      yield* checked(chunks, { cid: "", size: 0 }, cid);
    } catch (error) {
      if (!(error instanceof RejectedDataError)) throw error;
      // Another reader may have moved it first.
      await rename(path, `${path}.damaged`).catch(() => {});
      throw new RejectedDataError(
        "blob mismatch",
        this.has(cid)
          ? `${cid} was damaged here, and has been restored; try again`
          : `${cid} is damaged here; run \`radial private sync\``,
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

/** One that is not sound is set aside. */
function copyIfSound(cid: string, from: string, to: string): boolean {
  const source = join(from, cid);
  const bytes = fs.readFileSync(source);
  if (cidOf(createHash("sha256").update(bytes)) !== cid) {
    fs.renameSync(source, `${source}.damaged`);
    return false;
  }
  fs.mkdirSync(to, { recursive: true, mode: 0o700 });
  const partial = join(to, `${randomUUID()}.partial`);
  try {
    fs.writeFileSync(partial, bytes, { mode: 0o600, flush: true });
    fs.renameSync(partial, join(to, cid));
  } finally {
    fs.rmSync(partial, { force: true });
  }
  return true;
}

function cidOf(digest: Hash): string {
  return cidText(fromDigest(CODEC_RAW, digest.digest()));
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
  blob.cid = cidOf(digest);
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
