import pLimit from "p-limit";
import { backoff } from "../backoff.ts";
import { codeOf, messageOf, UnavailableError } from "../errors.ts";
import { SilentError } from "../identity/http.ts";
import { GoneError } from "../identity/resolve.ts";
import { isRecent } from "../recent.ts";
import { MissingBlockError } from "./download.ts";
import { type Ingest, ingestRepo } from "./ingest.ts";

/** Per PDS, so that a stalled one holds up only its own accounts. */
export const MAX_READS_PER_HOST = 32;

/**
 * A PDS that makes many large exports at once ends them all late, which leaves the reader idle and
 * can outlast its patience. So it is asked for about this many records at a time.
 */
const RECORDS_PER_HOST = 10_000;
const MIN_READS_PER_HOST = 2;

/** A repo that is gone or damaged this many times running is then left alone for a while. */
export const FAULTS_BEFORE_REST = 3;
const FIRST_REST_MS = 30_000;
const LONGEST_REST_MS = 10 * 60_000;

export interface ReadResult {
  records: number;
  failure?: string;
}

interface Queue {
  running: Promise<ReadResult>;
  next?: Promise<ReadResult>;
}

/** An outage passes, and trouble with this machine's storage says nothing about the repo. */
function blamesRepo(error: unknown): boolean {
  if (error instanceof UnavailableError) return error instanceof MissingBlockError;
  return !/^(SQLITE_|ENOSPC$|EDQUOT$)/.test(codeOf(error) ?? "");
}

/** Runs one read of a repo at a time. Those asked for meanwhile share the next one. */
export class Reads {
  readonly #queues = new Map<string, Queue>();
  readonly #limits = new Map<string, ReturnType<typeof pLimit>>();
  readonly #faults = new Map<string, { count: number; at: number; failure: string }>();
  /** How many records a read has lately brought. */
  #typical?: number;

  constructor(readonly context: Ingest) {}

  /** The result of a read that begins after this call. It never rejects. */
  read(did: string): Promise<ReadResult> {
    const queue = this.#queues.get(did);
    if (queue) return queue.next ??= queue.running.then(() => this.#start(did));
    return this.#start(did);
  }

  /** The last result for a repo that keeps failing, until it is worth downloading again. */
  resting(did: string): ReadResult | undefined {
    const fault = this.#faults.get(did);
    if (!fault || fault.count < FAULTS_BEFORE_REST) return undefined;
    const restMs = backoff(FIRST_REST_MS, fault.count - FAULTS_BEFORE_REST, LONGEST_REST_MS);
    return isRecent(fault.at, restMs) ? { records: 0, failure: fault.failure } : undefined;
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#queues.values()].map(({ running, next }) => next ?? running));
  }

  #start(did: string): Promise<ReadResult> {
    const queue: Queue = {
      running: this.#run(did)
        .catch((error) => ({ records: 0, failure: messageOf(error) }))
        .then((result) => (this.#pace(result.records), result))
        .finally(() => {
          if (!queue.next) this.#queues.delete(did);
        }),
    };
    this.#queues.set(did, queue);
    return queue.running;
  }

  #pace(records: number): void {
    this.#typical = ((this.#typical ?? records) + records) / 2;
    for (const limit of this.#limits.values()) limit.concurrency = this.#readsPerHost();
  }

  #readsPerHost(): number {
    const fitting = Math.floor(RECORDS_PER_HOST / (this.#typical ?? 0));
    return Math.max(MIN_READS_PER_HOST, Math.min(fitting, MAX_READS_PER_HOST));
  }

  async #run(did: string): Promise<ReadResult> {
    const { home, cursors, signal } = this.context;
    signal.throwIfAborted();
    try {
      const { pds } = await home.identities.document(did, { signal });
      if (!this.#limits.has(pds)) this.#limits.set(pds, pLimit(this.#readsPerHost()));
      const records = await this.#limits.get(pds)!(() => ingestRepo(this.context, did));
      cursors.note(did, "silent_at", null);
      this.#faults.delete(did);
      return { records };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof GoneError) cursors.note(did, "gone", 1);
      cursors.note(did, "silent_at", error instanceof SilentError ? Date.now() : null);
      if (blamesRepo(error)) {
        const count = (this.#faults.get(did)?.count ?? 0) + 1;
        this.#faults.set(did, { count, at: Date.now(), failure: messageOf(error) });
      }
      throw error;
    }
  }
}
