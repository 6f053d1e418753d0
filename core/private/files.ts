import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { codeOf, messageOf, RadialError } from "../errors.ts";

const READ_BYTES = 256 * 1024;

/** Streams a file that the user named. */
export async function* readChunks(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* createReadStream(path, { highWaterMark: READ_BYTES });
  } catch (cause) {
    throw new RadialError(
      `cannot read ${path} (${codeOf(cause) ?? messageOf(cause)}); check the path`,
      { cause },
    );
  }
}

/** Streams into an owner-only file, which appears whole or not at all. */
export async function writeChunks(
  path: string,
  chunks: AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>,
): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    const file = await open(partial, "wx", 0o600);
    try {
      for await (const chunk of chunks) await file.writeFile(chunk);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    if (codeOf(cause) === undefined) throw cause;
    throw new RadialError(`cannot write ${path} (${codeOf(cause)}); choose another path`, {
      cause,
    });
  }
}
