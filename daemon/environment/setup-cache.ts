import { constants, createWriteStream, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { copyFile, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf } from "../../core/errors.ts";
import { type CacheLimits, keepSweeping, MIB, surplus } from "./eviction.ts";

const PARTIAL = ".partial";

export interface SetupCacheOptions extends CacheLimits {
  dataDir: string;
  /** The cache is another process's, so nothing is added to it or cleared from it. */
  guest?: boolean;
  log(message: string): void;
}

/**
 * Archives that sandboxes made, by key. The daemon never unpacks one, and a sandbox gets only a
 * copy. Opening the cache clears up after a crash.
 */
export class SetupCache {
  readonly maxBytes: number;
  readonly #options: SetupCacheOptions;
  readonly #root: string;
  readonly #storing = new Set<string>();
  readonly close: () => void;

  constructor(options: SetupCacheOptions) {
    this.#options = options;
    this.maxBytes = options.totalMb * MIB;
    this.#root = join(options.dataDir, "setups");
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    this.close = keepSweeping(() => this.#sweep(), options);
  }

  /** Returns whether there is an archive made no longer than `maxAgeMs` ago, and copies it `to`. */
  async copy(key: string, to: string | undefined, maxAgeMs = Infinity): Promise<boolean> {
    const path = join(this.#root, key);
    try {
      // Where the file system does not say when a file was made, this reads as 0.
      const { birthtimeMs } = await stat(path);
      if (birthtimeMs > 0 && Date.now() - birthtimeMs > maxAgeMs) return false;
      await utimes(path, new Date(), new Date());
      if (to) await copyFile(path, to, constants.COPYFILE_FICLONE);
      return true;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
  }

  /** Keeps what `archive` yields, unless it throws or is too large. One turn stores a key at a time. */
  async store(key: string, archive: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
    if (this.#options.guest || this.#storing.has(key)) return;
    this.#storing.add(key);
    const path = join(this.#root, key);
    try {
      const file = createWriteStream(path + PARTIAL, { mode: 0o644, flush: true });
      await pipeline(this.#bounded(archive), file, { signal });
      await rename(path + PARTIAL, path);
    } finally {
      await rm(path + PARTIAL, { force: true }).finally(() => this.#storing.delete(key));
    }
    this.#sweep();
  }

  forget(key: string): Promise<void> {
    return rm(join(this.#root, key), { force: true });
  }

  async *#bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > this.maxBytes) throw new Error("it is larger than run.setupCache.totalMb");
      yield chunk;
    }
  }

  #sweep(): void {
    if (this.#options.guest) return;
    try {
      const entries = readdirSync(this.#root)
        .filter((name) => !this.#storing.has(name.replace(PARTIAL, "")))
        .map((name) => {
          const path = join(this.#root, name);
          const { size, mtimeMs } = statSync(path);
          return { path, bytes: size, usedAt: name.endsWith(PARTIAL) ? 0 : mtimeMs };
        });
      for (const { path } of surplus(entries, this.#options)) rmSync(path, { force: true });
    } catch (error) {
      this.#options.log(`Could not clear up the setup cache: ${messageOf(error)}`);
    }
  }
}
