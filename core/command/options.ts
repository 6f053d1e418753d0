import { InvalidArgumentError } from "@commander-js/extra-typings";

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** Timers overflow a little beyond 24 days. */
const MAX_DURATION_HOURS = 24 * 24;

/** Parses an option that may be repeated. */
export function collect(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function positiveInteger(value: string): number {
  const number = /^\d+$/.test(value.trim()) ? Number(value) : 0;
  if (number >= 1 && Number.isSafeInteger(number)) return number;
  throw new InvalidArgumentError("Give a whole number from 1 up.");
}

export function wholeNumber(value: string): number {
  if (/^\d{1,9}$/.test(value.trim())) return Number(value);
  throw new InvalidArgumentError("Give a whole number from 0 up.");
}

/** Parses `90` (seconds), `500ms`, `90s`, `15m` or `2h` into milliseconds. */
export function duration(value: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)?$/i.exec(value.trim()) ?? [];
  const ms = Math.ceil(Number(amount) * MS_PER_UNIT[unit.toLowerCase()]);
  if (ms <= MAX_DURATION_HOURS * MS_PER_UNIT.h) return ms;
  throw new InvalidArgumentError(
    `Give a time such as 90s, 15m or 2h, up to ${MAX_DURATION_HOURS}h.`,
  );
}
