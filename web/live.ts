// Keeps what is on the page equal to what the server holds.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../core/errors.ts";
import { ask, type CallName, type InputOf, type OutputOf, request } from "./server.ts";

const RECONNECT_MS = 1000;
/** Bounds the reads that a flood of changes can cause. */
const MIN_REFRESH_GAP_MS = 100;
/** Answers kept so that going back to a page shows it at once. */
const CACHED_ANSWERS = 60;

const readers = new Set<() => Promise<void>>();
const answers = new Map<string, unknown>();

export interface Reading<Data> {
  data?: Data;
  error?: string;
}

/** Reads now, after every change, and every `pollMs`. Until a new input is answered, the old answer stays. */
export function useRead<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
  pollMs?: number,
): Reading<OutputOf<Name>> {
  const key = JSON.stringify([name, input]);
  const [reading, setReading] = useState<Reading<unknown>>({ data: answers.get(key) });
  useLayoutEffect(() => {
    const left = new AbortController();
    let [started, shown] = [0, 0];
    const read = async (): Promise<void> => {
      const turn = ++started;
      const next = await ask(name, input, left.signal).then(
        (data): Reading<unknown> => ({ data }),
        (error) => ({ data: answers.get(key), error: messageOf(error) }),
      );
      if (left.signal.aborted || turn < shown) return;
      shown = turn;
      remember(key, next.data);
      setReading(next);
    };
    if (answers.has(key)) setReading({ data: answers.get(key) });
    read();
    readers.add(read);
    const poll = (): unknown => document.hidden || started > shown || read();
    const timer = pollMs === undefined ? undefined : setInterval(poll, pollMs);
    return () => {
      left.abort();
      readers.delete(read);
      clearInterval(timer);
    };
  }, [key, pollMs]);
  return reading as Reading<OutputOf<Name>>;
}

/** Resolves once the page shows what was written. */
export async function write<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name>> {
  const output = await ask(name, input);
  await refresh();
  return output;
}

/**
 * Follows the space, and returns why it cannot, if it cannot. A hidden tab holds no connection,
 * since a browser allows only six to one server.
 */
export function useConnection(): string | undefined {
  const [trouble, setTrouble] = useState<string>();
  useEffect(() => {
    let watching: AbortController | undefined;
    const restart = (): void => {
      watching?.abort();
      watching = new AbortController();
      if (!document.hidden) watch(watching.signal, setTrouble);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      watching?.abort();
      document.removeEventListener("visibilitychange", restart);
    };
  }, []);
  return trouble;
}

async function watch(signal: AbortSignal, report: (trouble?: string) => void): Promise<void> {
  let seen: number | undefined;
  while (!signal.aborted) {
    try {
      const version = await (await request(`version?seen=${seen}`, { signal })).json();
      report(undefined);
      if (version !== seen) await refresh();
      seen = version;
    } catch (error) {
      if (!signal.aborted) report(messageOf(error));
      seen = undefined;
    }
    const pause = seen === undefined ? RECONNECT_MS : MIN_REFRESH_GAP_MS;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

async function refresh(): Promise<void> {
  await Promise.all([...readers].map((read) => read()));
}

function remember(key: string, data: unknown): void {
  answers.delete(key);
  if (data !== undefined) answers.set(key, data);
  const [oldest] = answers.keys();
  if (answers.size > CACHED_ANSWERS) answers.delete(oldest);
}
