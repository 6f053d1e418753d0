import { messageOf } from "../../core/errors.ts";

const RETRY_MS = 5000;

type Removal = () => Promise<unknown>;

/** Removals that failed, as they do while an engine restarts, and are tried until they work. */
export class Leftovers {
  readonly #log: (message: string) => void;
  /** With what was last said of each, so that only a new cause is logged. */
  readonly #pending = new Map<Removal, { name: string; cause: string }>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(log: (message: string) => void) {
    this.#log = log;
  }

  /** Never rejects. */
  async remove(name: string, removal: Removal): Promise<void> {
    try {
      await removal();
      this.#pending.delete(removal);
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== this.#pending.get(removal)?.cause) {
        this.#log(`could not remove ${name} yet: ${cause}`);
      }
      this.#pending.set(removal, { name, cause });
      this.#schedule();
    }
  }

  /** Tries once more. What still remains is for the next run's sweep. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#retry();
  }

  #schedule(): void {
    if (this.#closed || this.#timer || this.#pending.size === 0) return;
    this.#timer = setTimeout(async () => {
      await this.#retry();
      this.#timer = undefined;
      this.#schedule();
    }, RETRY_MS);
  }

  async #retry(): Promise<void> {
    await Promise.all([...this.#pending].map(([removal, { name }]) => this.remove(name, removal)));
  }
}
