// Keeps what is on the page equal to what the server holds.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../core/errors.ts";
import {
  ask,
  type CallName,
  type InputOf,
  nextVersion,
  type OutputOf,
  site,
  spaceId,
} from "./server.ts";

const RECONNECT_MS = 1000;
/** Bounds the reads that a flood of changes can cause. */
const MIN_REFRESH_GAP_MS = 100;
/** A poll that takes longer says nothing of the present. */
const STALE_AFTER_MS = 8000;
/** Answers kept so that going back to a page shows it at once. */
const CACHED_ANSWERS = 60;

const readers = new Set<() => Promise<void>>();
export const answers: Map<string, unknown> = new Map();

export interface Reading<Data> {
  data?: Data;
  /** With `data`, it says why that may no longer be so. */
  error?: string;
  /** `data` answers an earlier input, and this one's answer is on its way. */
  outdated?: boolean;
}

/** Reads now, after every change, and every `pollMs`. Until a new input is answered, the old answer stays. */
export function useRead<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
  pollMs?: number,
): Reading<OutputOf<Name>> {
  const key = JSON.stringify([name, input]);
  const [reading, setReading] = useState<Reading<unknown> & { key: string }>({
    key,
    data: answers.get(key),
  });
  useLayoutEffect(() => {
    const left = new AbortController();
    let [started, shown, askedAt] = [0, 0, 0];
    const read = async (): Promise<void> => {
      if (started === shown) askedAt = Date.now();
      const turn = ++started;
      const next = await ask(name, input, left.signal).then(
        (data): Reading<unknown> => ({ data }),
        (error) => ({ data: answers.get(key), error: messageOf(error) }),
      );
      if (left.signal.aborted || turn < shown) return;
      shown = turn;
      remember(key, next.data);
      setReading({ ...next, key });
    };
    if (answers.has(key)) setReading({ key, data: answers.get(key) });
    read();
    readers.add(read);
    const poll = (): void => {
      if (document.hidden) return;
      if (started === shown) read();
      else if (Date.now() > askedAt + STALE_AFTER_MS) {
        setReading({
          key,
          data: answers.get(key),
          error: `${site ? "the replica" : "`radial web`"} is not answering`,
        });
      }
    };
    const timer = pollMs === undefined ? undefined : setInterval(poll, pollMs);
    return () => {
      left.abort();
      readers.delete(read);
      clearInterval(timer);
    };
  }, [key, pollMs]);
  const { data, error } = reading as Reading<OutputOf<Name>>;
  return { data, error, outdated: reading.key !== key };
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

/** Follows the space while the tab is in view, and returns why it cannot, if it cannot. */
export function useConnection(): string | undefined {
  const [trouble, setTrouble] = useState<string>();
  useEffect(() => {
    let watching: AbortController | undefined;
    const restart = (): void => {
      watching?.abort();
      watching = new AbortController();
      if (!document.hidden) watch(watching.signal, setTrouble);
    };
    const resume = (): void => {
      restart();
      setTrouble(undefined);
      if (!document.hidden) refresh();
    };
    restart();
    document.addEventListener("visibilitychange", resume);
    return () => {
      watching?.abort();
      document.removeEventListener("visibilitychange", resume);
    };
  }, []);
  return trouble;
}

interface News {
  version?: number;
  trouble?: string;
}

function watch(signal: AbortSignal, report: (trouble?: string) => void): void {
  let seen: number | undefined;
  const take = async ({ version, trouble }: News): Promise<void> => {
    const changed = version !== undefined && version !== seen;
    seen = version;
    report(trouble);
    if (changed) await refresh();
  };
  const wait = async (tabs?: BroadcastChannel): Promise<void> => {
    while (true) {
      const news: News = await nextVersion(seen, signal)
        .then((version) => ({ version }), (error) => ({ trouble: messageOf(error) }));
      if (signal.aborted) return;
      tabs?.postMessage(news);
      await take(news);
      const pause = news.trouble ? RECONNECT_MS : MIN_REFRESH_GAP_MS;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  };
  if (site) return void wait();
  // A browser allows six connections to a server, so one tab waits for changes and tells the rest.
  const tabs = new BroadcastChannel(`radial ${spaceId()}`);
  tabs.onmessage = ({ data }) => take(data);
  signal.addEventListener("abort", () => tabs.close());
  navigator.locks.request(tabs.name, { signal }, () => wait(tabs)).catch(() => {});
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
