// Keeps an import within what a PDS lets one account write. The reference PDS allows 5,000 points an
// hour and 35,000 a day, and a new record costs 3. A fifth is left for the person's other work.
//
// What has been spent is read from the dates of their records, so a restart forgets nothing.
import type { Write } from "../bus.ts";
import type { Stored } from "../records/types.ts";

const HOUR_MS = 3_600_000;
const WINDOWS = [{ ms: HOUR_MS, records: 1330 }, { ms: 24 * HOUR_MS, records: 9300 }];
/** How long after `now` the records that are allowed now may be dated. */
const WRITING_MS = 60_000;
const BATCH_RECORDS = 100;
const BATCH_BYTES = 900_000;

export interface Allowance {
  /** How many records may be written now. */
  records: number;
  /** When at least a batch may be, once those are spent. */
  renewsAt: number;
}

export function allowanceOf(own: Pick<Stored, "value">[], now: number): Allowance {
  const times = own.map(({ value }) =>
    Date.parse("editedAt" in value && value.editedAt || value.createdAt)
  ).filter((at) => at <= now + HOUR_MS).sort((a, b) => b - a);
  const spentIn = (ms: number): number => times.filter((at) => at > now - ms).length;
  const records = Math.max(0, Math.min(...WINDOWS.map((it) => it.records - spentIn(it.ms))));
  const renewals = WINDOWS.map((it) => {
    const kept = it.records - BATCH_RECORDS - records;
    return (kept < 0 ? now : times[kept] ?? 0) + it.ms;
  });
  return { records, renewsAt: Math.max(now, ...renewals) + WRITING_MS };
}

/** Groups them into commits, and splits none. */
export function batched<Each extends { writes: Write[] }>(all: Each[]): Each[][] {
  const batches: Each[][] = [];
  let [records, bytes] = [Infinity, 0];
  for (const each of all) {
    const size = new TextEncoder().encode(JSON.stringify(each.writes)).length;
    records += each.writes.length;
    bytes += size;
    if (records > BATCH_RECORDS || bytes > BATCH_BYTES) {
      batches.push([]);
      [records, bytes] = [each.writes.length, size];
    }
    batches.at(-1)!.push(each);
  }
  return batches;
}
