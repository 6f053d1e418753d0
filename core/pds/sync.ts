import { abortable } from "../abortable.ts";
import type { SyncOptions, SyncReport } from "../bus.ts";
import { isRecent } from "../recent.ts";
import type { ReadResult, Reads } from "./reads.ts";

/** How long a sync waits for a PDS that timed out lately. The read itself goes on. */
const SHORT_PATIENCE_MS = 1_500;
const SILENCE_REMEMBERED_MS = 2 * 60_000;

/** Reads the founder's repo, and every repo that the grants add, each as soon as it is known. */
export async function syncSpace(
  reads: Reads,
  readable: () => string[],
  { only, signal, onProgress }: SyncOptions,
): Promise<SyncReport> {
  const silent = reads.context.cursors.silent();
  const started = new Set<string>();
  const failures: SyncReport["failures"] = [];
  const progress = { done: 0, records: 0 };
  let lastSeq: number | undefined;

  const readOne = async (did: string): Promise<void> => {
    const impatient = isRecent(silent.get(did) ?? 0, SILENCE_REMEMBERED_MS);
    const { records, failure } = (only ? undefined : reads.resting(did)) ??
      await waitFor(reads.read(did), impatient, signal);
    reads.context.signal.throwIfAborted();
    if (failure !== undefined) failures.push({ did, reason: failure });
    progress.done++;
    progress.records += records;
    await readNew();
  };
  const readNew = async (): Promise<void> => {
    // The sequence number also moves when another process has stored the grants.
    const seq = reads.context.replica.seq();
    const due = (seq === lastSeq ? [] : readable())
      .filter((did) => !started.has(did) && (!only || only.includes(did)));
    lastSeq = seq;
    for (const did of due) started.add(did);
    onProgress?.({ ...progress, total: started.size });
    await Promise.all(due.map(readOne));
  };

  signal?.throwIfAborted();
  await readNew();
  return { failures: failures.sort((a, b) => a.did < b.did ? -1 : 1) };
}

/** Stops waiting without stopping the read, which other callers may share. */
export async function waitFor(
  read: Promise<ReadResult>,
  impatient: boolean,
  signal?: AbortSignal,
): Promise<ReadResult> {
  signal?.throwIfAborted();
  const { promise, resolve } = Promise.withResolvers<ReadResult>();
  const passOver = (): void =>
    resolve({ records: 0, failure: "its PDS is still not answering; try again later" });
  const timer = impatient ? setTimeout(passOver, SHORT_PATIENCE_MS) : undefined;
  const first = Promise.race([read, promise]);
  return await (signal ? abortable(first, signal) : first).finally(() => clearTimeout(timer));
}
