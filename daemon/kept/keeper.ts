// One turn's dealings with the store. Its work is saved in one of three ways:
//
// - when it ends, its own sandbox packs it;
// - if that sandbox or the daemon died, Docker has left the files on disk, and another packs them;
// - a pod's files go with it, so there they are also packed every `CHECKPOINT_MS`.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../core/abortable.ts";
import { messageOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { INSIDE } from "../runner/layout.ts";
import type { Sandbox } from "../runner/runner.ts";
import { occupy, pack, PACK_TIMEOUT_MS, type Packed, packRemains } from "./pack.ts";
import { type Rescue, rescue } from "./pack.ts";
import { type Restoration, restoreIn, runIn } from "./restore.ts";
import type { KeptTurn, Part, TurnFacts } from "./store.ts";

export const CHECKPOINT_MS = 10_000;
/** Where the files outlive the sandbox, a slow or stuck one is not waited for. */
const IMPATIENT_MS = 10_000;

/** Ends every process but the sandbox's own, so that the files hold still. */
const HALT = `for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $$ | $PPID) ;; *) kill -9 \${process#/proc/} 2>/dev/null ;; esac
done; true`;

/** What a turn found of the attempt before it. */
export type Restored = { turn: number } & (Restoration | { failure: string });

export interface KeeperOptions extends Rescue {
  facts: TurnFacts;
  /** Aborts when the turn ends. */
  signal: AbortSignal;
  notice(text: string): void;
}

/** Carries a turn's work over from the attempt before, and on to the next. */
export class Keeper {
  /** The latest turn on the same request. */
  readonly earlier: KeptTurn | undefined;
  readonly #options: KeeperOptions;
  readonly #facts: TurnFacts;
  readonly #finished = Promise.withResolvers<boolean>();
  readonly #packed: Partial<Record<Part, Packed>> = {};
  #sandbox: Pick<Sandbox, "exec" | "preserve" | "destroy"> | undefined;
  #saved: Promise<void> | undefined;

  constructor(options: KeeperOptions) {
    this.#options = options;
    this.#facts = { ...options.facts };
    const { space, request } = options.facts;
    this.earlier = options.store.latest((kept) => kept.request === request && kept.space === space);
  }

  /**
   * Throws if the engine, the disk or the sandbox failed, which leaves the work for the attempt after this.
   * Work that cannot be applied, as when its base commit is gone, is reported instead.
   */
  async restore(
    sandbox: Sandbox,
    workdir: string,
    base?: string,
    env: Record<string, string> = {},
  ): Promise<Restored | undefined> {
    this.#sandbox = {
      // An image that lacks git has it mounted, and only the turn's own variables say where.
      exec: (command) => sandbox.exec({ ...command, env: { ...env, ...command.env } }),
      preserve: sandbox.preserve,
      destroy: () => sandbox.destroy(),
    };
    if (base && this.#facts.repository) {
      this.#facts.bases = [...new Set([base, ...this.earlier?.bases ?? []])];
    }
    if (!this.earlier) return undefined;
    const place = { folder: INSIDE.notes, workdir: this.#facts.repository && workdir };
    return await this.#restore(this.earlier, "work", place);
  }

  /** Fills `INSIDE.conversation` from any kept turn, after `restore`. Returns whether it could. */
  async restoreConversation(from: KeptTurn): Promise<boolean> {
    const restored = await this.#restore(from, "conversation", { folder: INSIDE.conversation });
    return restored !== undefined && "folder" in restored;
  }

  /** A conversation is kept only once it has been described. */
  describeConversation(conversation: TurnFacts["conversation"]): void {
    const { store, signal } = this.#options;
    if (signal.aborted) return;
    this.#facts.conversation = conversation;
    try {
      if (this.#saved) store.update(this.#facts);
    } catch (error) {
      store.log(`The conversation of turn ${this.#facts.turn} is not kept: ${messageOf(error)}`);
    }
  }

  /** From now on the sandbox's work is kept, whatever happens to it or to the daemon. */
  async begin(): Promise<void> {
    const { store, signal } = this.#options;
    const sandbox = this.#sandbox!;
    signal.throwIfAborted();
    const kept = await store.add(this.#facts, this.earlier);
    signal.throwIfAborted();
    const release = sandbox.preserve?.(INSIDE.writable, kept.unpacked);
    this.#saved = occupy(store, kept.turn, async () => {
      if (!release) await this.#checkpoints(kept);
      await this.#saveLast(kept, release);
    }).catch((error) =>
      store.log(`The work of turn ${kept.turn} is not packed yet: ${messageOf(error)}`)
    );
  }

  /**
   * Saves the work and destroys the sandbox, if the turn had begun. Never rejects. `finished` if
   * the request has its result.
   */
  async end(finished: boolean): Promise<void> {
    this.#finished.resolve(finished);
    await this.#saved;
  }

  async #restore(
    from: KeptTurn,
    part: Part,
    place: { folder: string; workdir?: string },
  ): Promise<Restored | undefined> {
    const { signal, notice } = this.#options;
    const { turn, bundles: { [part]: bundle } } = from;
    try {
      await abortable(rescue(this.#options, from), signal);
      if (!existsSync(bundle)) return undefined;
      const restoration = await restoreIn(this.#sandbox!, { bundle, ...place }, signal);
      notice(`The ${part} of turn ${turn} is restored.`);
      return { turn, ...restoration };
    } catch (error) {
      const lasting = error instanceof RadialError && !(error instanceof UnavailableError);
      if (signal.aborted || !lasting) throw error;
      notice(`The ${part} of turn ${turn} could not be restored: ${messageOf(error)}`);
      return { turn, failure: messageOf(error) };
    }
  }

  async #checkpoints(kept: KeptTurn): Promise<void> {
    const { signal, notice } = this.#options;
    while (await sleep(CHECKPOINT_MS, true, { signal }).catch(() => false)) {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(PACK_TIMEOUT_MS)]);
      await this.#save(kept, ["work", "conversation"], limit).catch((error) => {
        if (!signal.aborted) notice(`The work could not be saved: ${messageOf(error)}`);
      });
    }
  }

  async #saveLast(kept: KeptTurn, release: (() => void) | undefined): Promise<void> {
    const { store } = this.#options;
    const sandbox = this.#sandbox!;
    // The drafts of a document are of no use once it is handed in.
    const work = !await this.#finished.promise || kept.repository !== undefined;
    try {
      if (work || this.#facts.conversation) {
        const signal = AbortSignal.timeout(release ? IMPATIENT_MS : PACK_TIMEOUT_MS);
        await runIn(sandbox, { argv: ["sh", "-c", HALT] }, signal);
        await this.#save(kept, work ? ["work", "conversation"] : ["conversation"], signal);
      }
      release?.();
    } catch (error) {
      const text = `The last edits of turn ${kept.turn} are not kept: ${messageOf(error)}`;
      if (!release) store.log(text);
    }
    await sandbox.destroy();
    await packRemains(this.#options, kept);
    if (existsSync(kept.bundles.work)) void store.sweep();
    // An empty directory still says that an earlier attempt's work is out of date.
    else if (!this.earlier && !this.#facts.conversation) await store.remove(kept);
  }

  async #save(kept: KeptTurn, parts: Part[], signal: AbortSignal): Promise<void> {
    const place = { ...this.#options, kept, sandbox: this.#sandbox!, root: INSIDE.writable };
    for (const part of parts) {
      if (part === "conversation" && !this.#facts.conversation) continue;
      const last = this.#packed[part];
      this.#packed[part] = await pack({ ...place, part, last }, signal);
    }
  }
}
