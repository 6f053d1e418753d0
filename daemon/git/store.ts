import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { Checkouts } from "./checkouts.ts";
import { Mirror, type MirrorOptions } from "./mirror.ts";
import { STATE_FILE } from "./packs.ts";
import type { Owner } from "./tree.ts";
import { removeTree } from "../remove-tree.ts";

export const MIRROR_UNUSED_MS = 30 * 24 * 3_600_000;

export interface StoreOptions {
  dataDir: string;
  owner: Owner | undefined;
  log(message: string): void;
}

/** The mirrors and checkouts of one data directory. Opening it clears up after a crash. */
export class GitStore {
  readonly checkouts: Checkouts;
  readonly #stopped = new AbortController();
  /** Aborts when the store closes. */
  readonly signal: AbortSignal = this.#stopped.signal;
  readonly #mirrors = new Map<string, Mirror>();
  readonly #root: string;
  readonly #scratch: string;
  readonly #repaired: Promise<void>;
  readonly #swept: Promise<unknown>;

  constructor({ dataDir, owner, log }: StoreOptions) {
    const work = join(dataDir, "work", "checkouts");
    this.#root = join(dataDir, "mirrors");
    for (const path of [work, this.#root]) mkdirSync(path, { recursive: true, mode: 0o700 });
    const leftovers = readdirSync(work);
    this.#scratch = mkdtempSync(join(work, "run-"));
    const report = (error: unknown): void => log(`Could not clear up: ${messageOf(error)}`);
    this.#swept = Promise.all(leftovers.map((name) => removeTree(join(work, name)).catch(report)));
    this.#repaired = this.#repair().catch(report);
    this.checkouts = new Checkouts({ owner, log, signal: this.signal });
  }

  /** One mirror for each `key`, which must cover both the repository and who fetches it. */
  async mirror(key: string, remote: MirrorOptions["remote"], maxBytes?: number): Promise<Mirror> {
    await this.#repaired;
    const name = createHash("sha256").update(key).digest("hex").slice(0, 24);
    const directory = join(this.#root, `${name}.git`);
    const mirror = this.#mirrors.get(key) ??
      new Mirror({ directory, scratch: this.#scratch, remote, maxBytes, signal: this.signal });
    this.#mirrors.set(key, mirror);
    if (mirror.exists) await utimes(directory, new Date(), new Date());
    return mirror;
  }

  async close(): Promise<void> {
    this.#stopped.abort();
    await Promise.all([this.#swept, this.#repaired, this.checkouts.idle()]);
    await Promise.all([...this.#mirrors.values()].map((mirror) => mirror.idle()));
    await removeTree(this.#scratch);
  }

  /** A killed git leaves locks that would fail every later fetch. Other layouts are made again. */
  async #repair(): Promise<void> {
    for (const name of await readdir(this.#root)) {
      const directory = join(this.#root, name);
      if (await isOld(directory) || !existsSync(join(directory, STATE_FILE))) {
        await removeTree(directory);
        continue;
      }
      for (const path of await readdir(directory, { recursive: true })) {
        const stale = /\.lock$|^(objects|kept)\/pack\/(\.?tmp[-_]|.*\.keep$)/.test(path) ||
          /^lfs\/.*\w{64}$/.test(path) && await isOld(join(directory, path));
        if (stale) await rm(join(directory, path), { force: true });
      }
    }
  }
}

async function isOld(path: string): Promise<boolean> {
  return Date.now() - (await stat(path)).mtimeMs > MIRROR_UNUSED_MS;
}
