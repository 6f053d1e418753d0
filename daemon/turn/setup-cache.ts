import { constants, createWriteStream, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { copyFile, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { clearInterval, setInterval } from "node:timers";
import { codeOf, messageOf } from "../../core/errors.ts";

const MIB = 2 ** 20;
const LONGEST_SWEEP_INTERVAL_MS = 3_600_000;
const PARTIAL = ".partial";

export interface SetupCacheOptions {
  dataDir: string;
  totalMb: number;
  unusedMs: number;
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
  readonly #timer: ReturnType<typeof setInterval>;

  constructor(options: SetupCacheOptions) {
    this.#options = options;
    this.maxBytes = options.totalMb * MIB;
    this.#root = join(options.dataDir, "setups");
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    this.#sweep();
    const interval = Math.min(options.unusedMs, LONGEST_SWEEP_INTERVAL_MS);
    this.#timer = setInterval(() => this.#sweep(), interval).unref();
  }

  /** Returns whether there was an archive to copy. */
  async copy(key: string, to: string): Promise<boolean> {
    const path = join(this.#root, key);
    try {
      await utimes(path, new Date(), new Date());
      await copyFile(path, to, constants.COPYFILE_FICLONE);
      return true;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
  }

  /** Keeps what `archive` yields, unless it throws or is too large. One turn stores a key at a time. */
  async store(key: string, archive: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
    if (this.#storing.has(key)) return;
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

  close(): void {
    clearInterval(this.#timer);
  }

  async *#bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > this.maxBytes) throw new Error("it is larger than run.setupCache.totalMb");
      yield chunk;
    }
  }

  /** Keeps the most recently used archives that fit. */
  #sweep(): void {
    try {
      const entries = readdirSync(this.#root)
        .filter((name) => !this.#storing.has(name.replace(PARTIAL, "")))
        .map((name) => join(this.#root, name))
        .map((path) => ({ path, stats: statSync(path) }))
        .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
      let room = this.maxBytes;
      for (const { path, stats: { size, mtimeMs } } of entries) {
        const unused = Date.now() - mtimeMs > this.#options.unusedMs;
        if (unused || size > room || path.endsWith(PARTIAL)) rmSync(path, { force: true });
        else room -= size;
      }
    } catch (error) {
      this.#options.log(`Could not clear up the setup cache: ${messageOf(error)}`);
    }
  }
}
