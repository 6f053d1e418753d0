import pLimit from "p-limit";
import { messageOf } from "../errors.ts";
import { SilentError } from "../identity/http.ts";
import { GoneError } from "../identity/resolve.ts";
import { type Ingest, ingestRepo } from "./ingest.ts";

/** Per PDS, so that a stalled one holds up only its own accounts. */
export const MAX_READS_PER_HOST = 32;

export interface ReadResult {
  records: number;
  failure?: string;
}

interface Queue {
  running: Promise<ReadResult>;
  next?: Promise<ReadResult>;
}

/** Runs one read of a repo at a time. Those asked for meanwhile share the next one. */
export class Reads {
  readonly #queues = new Map<string, Queue>();
  readonly #limits = new Map<string, ReturnType<typeof pLimit>>();

  constructor(readonly context: Ingest) {}

  /** The result of a read that begins after this call. It never rejects. */
  read(did: string): Promise<ReadResult> {
    const queue = this.#queues.get(did);
    if (queue) return queue.next ??= queue.running.then(() => this.#start(did));
    return this.#start(did);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#queues.values()].map(({ running, next }) => next ?? running));
  }

  #start(did: string): Promise<ReadResult> {
    const queue: Queue = {
      running: this.#run(did)
        .catch((error) => ({ records: 0, failure: messageOf(error) }))
        .finally(() => {
          if (!queue.next) this.#queues.delete(did);
        }),
    };
    this.#queues.set(did, queue);
    return queue.running;
  }

  async #run(did: string): Promise<ReadResult> {
    const { home, cursors, signal } = this.context;
    signal.throwIfAborted();
    try {
      const { pds } = await home.identities.document(did, { signal });
      if (!this.#limits.has(pds)) this.#limits.set(pds, pLimit(MAX_READS_PER_HOST));
      const records = await this.#limits.get(pds)!(() => ingestRepo(this.context, did));
      cursors.note(did, "silent_at", null);
      return { records };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof GoneError) cursors.note(did, "gone", 1);
      cursors.note(did, "silent_at", error instanceof SilentError ? Date.now() : null);
      throw error;
    }
  }
}
