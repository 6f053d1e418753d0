import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { abortable } from "../../core/abortable.ts";
import { EnvironmentError } from "../../core/environment/folder.ts";
import { messageOf } from "../../core/errors.ts";
import { waitForLock } from "../../core/lock.ts";
import { removeTree } from "../remove-tree.ts";
import { toolsDirectory } from "../runner/layout.ts";
import type { Runner } from "../runner/runner.ts";
import { type CacheLimits, surplus } from "./eviction.ts";
import { install, type Installed } from "./install.ts";
import type { Toolchain } from "./toolchain.ts";

const CONCURRENT_INSTALLS = 3;
/** An optional tool that its source lacks is not looked for again for this long. */
const ABSENT_FOR_MS = 24 * 3_600_000;

export interface ToolStoreOptions extends CacheLimits {
  dataDir: string;
  runner: Runner;
  /** For installing a harness, where `run.network` gives `runner`'s sandboxes no way to npm. */
  openHarnessRunner?(): Promise<Runner>;
  /** The store is another process's, which alone knows what is in use and may remove things. */
  guest?: boolean;
  /** The image to install in. */
  image: string;
  log: { info(message: string): void; warn(message: string): void };
}

export interface StoredToolchain extends Toolchain, Installed {
  /** On the daemon's side, for `Sandbox.attachTools`. */
  path: string;
}

interface Pending {
  done: Promise<Installed>;
  listeners: Set<(text: string) => void>;
}

/**
 * Installed toolchains, which every project shares and no turn can write to. One counts as
 * installed once it has a receipt, whose time of change says when it was last used.
 */
export class ToolStore {
  readonly #installed: string;
  readonly #receipts: string;
  readonly #pending = new Map<string, Pending>();
  readonly #absent = new Map<string, { error: Error; until: number }>();
  readonly #held = new Set<{ key: string }>();
  readonly #limit = pLimit(CONCURRENT_INSTALLS);
  readonly #closed = new AbortController();
  #sweeping: Promise<void> = Promise.resolve();

  constructor(private readonly options: ToolStoreOptions) {
    this.#installed = toolsDirectory(options.dataDir);
    this.#receipts = join(options.dataDir, "tool-receipts");
    mkdirSync(this.#receipts, { recursive: true, mode: 0o700 });
    mkdirSync(this.#installed, { recursive: true });
  }

  /**
   * Installs the toolchain if need be, and keeps it until `signal` aborts. An install outlasts
   * its caller, since the next one will want it.
   */
  async obtain(
    toolchain: Toolchain,
    progress: (text: string) => void,
    signal: AbortSignal,
  ): Promise<StoredToolchain> {
    signal.throwIfAborted();
    const { key } = toolchain;
    const hold = { key };
    this.#held.add(hold);
    signal.addEventListener("abort", () => this.#held.delete(hold));
    let installed = this.receipt(key);
    if (installed) utimesSync(this.#receiptPath(key), new Date(), new Date());
    else {
      const { optional, source } = toolchain.tools[0];
      const absent = this.#absent.get(`${key} ${source}`);
      if (optional && absent && Date.now() < absent.until) throw absent.error;
      const { done, listeners } = this.#pending.get(key) ?? this.#start(toolchain);
      progress(announcement(toolchain));
      listeners.add(progress);
      installed = await abortable(done, signal).finally(() => listeners.delete(progress));
    }
    return { ...toolchain, ...installed, path: join(this.#installed, key) };
  }

  receipt(key: string): Installed | undefined {
    const path = this.#receiptPath(key);
    if (!existsSync(path) || !existsSync(join(this.#installed, key))) return undefined;
    return JSON.parse(readFileSync(path, "utf8"));
  }

  /** Removes what no longer fits, and what a crash left without a receipt. */
  sweep(): Promise<void> {
    if (this.options.guest) return this.#sweeping;
    return this.#sweeping = this.#sweeping.then(async () => {
      const held = (key: string): boolean =>
        this.#pending.has(key) || this.#held.values().some((hold) => hold.key === key);
      const entries = readdirSync(this.#installed).map((key) => {
        const bytes = this.receipt(key)?.bytes;
        const usedAt = bytes === undefined ? 0 : statSync(this.#receiptPath(key)).mtimeMs;
        return { key, bytes: bytes ?? 0, usedAt, held: held(key) };
      });
      for (const { key, usedAt } of surplus(entries, this.options)) {
        await this.#locked(key, async () => {
          // It may have been wanted, or finished by another process, since the list was made.
          if (held(key) || usedAt === 0 && this.receipt(key)) return;
          rmSync(this.#receiptPath(key), { force: true });
          await removeTree(join(this.#installed, key));
        });
      }
    }).catch((error) => {
      if (this.#closed.signal.aborted) return;
      this.options.log.warn(`Could not clear up the installed tools: ${messageOf(error)}`);
    });
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.allSettled([...this.#pending.values()].map(({ done }) => done));
    await this.#sweeping;
  }

  #start(toolchain: Toolchain): Pending {
    const { runner, image, log } = this.options;
    const { key, tools: [{ name, source }] } = toolchain;
    const to = join(this.#installed, key);
    const listeners: Pending["listeners"] = new Set();
    const progress = (text: string): void => listeners.forEach((listener) => listener(text));
    const work = async (): Promise<Installed> => {
      const began = performance.now();
      log.info(announcement(toolchain));
      await removeTree(to);
      const other = toolchain.recipe.harness ? await this.options.openHarnessRunner?.() : undefined;
      const installed = await install(
        toolchain,
        { runner: other ?? runner, image, to, progress },
        this.#closed.signal,
      ).finally(() => other?.close());
      await writeFileAtomic(this.#receiptPath(key), JSON.stringify(installed));
      const seconds = Math.round((performance.now() - began) / 1000);
      for (const tell of [log.info.bind(log), progress]) {
        tell(`Installed ${name} ${installed.version} in ${seconds} s.`);
      }
      return installed;
    };
    const done = this.#limit(() => this.#locked(key, async () => this.receipt(key) ?? await work()))
      .finally(() => this.#pending.delete(key));
    done.then(() => this.sweep(), (error) => {
      if (!(error instanceof EnvironmentError)) return;
      this.#absent.set(`${key} ${source}`, { error, until: Date.now() + ABSENT_FOR_MS });
    });
    const pending = { done, listeners };
    this.#pending.set(key, pending);
    return pending;
  }

  /** `radiald shell` uses the store beside a running daemon. */
  async #locked<T>(key: string, work: () => Promise<T>): Promise<T> {
    using _ = await waitForLock(join(this.#receipts, `${key}.lock`), this.#closed.signal);
    return await work();
  }

  #receiptPath(key: string): string {
    return join(this.#receipts, `${key}.json`);
  }
}

function announcement({ tools }: Toolchain): string {
  const names = tools.map(({ name, version }) => version ? `${name} ${version}` : name);
  return `Installing ${names.join(", ")}, for ${tools[0].source}. This happens once.`;
}
