import { messageOf } from "../../core/errors.ts";

const RETRY_MS = 5000;

type Removal = () => Promise<unknown>;

/** Removals that failed, as they do while an engine restarts, and are tried until they work. */
export class Leftovers {
  readonly #log: (message: string) => void;
  readonly #pending = new Set<Removal>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(log: (message: string) => void) {
    this.#log = log;
  }

  /** Never rejects. */
  async remove(name: string, removal: Removal): Promise<void> {
    try {
      await removal();
    } catch (error) {
      this.#log(`could not remove ${name} yet: ${messageOf(error)}`);
      this.#pending.add(removal);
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
    await Promise.allSettled([...this.#pending].map(async (removal) => {
      await removal();
      this.#pending.delete(removal);
    }));
  }
}
