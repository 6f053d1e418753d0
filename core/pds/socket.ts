import { sleep } from "../abortable.ts";
import { backoff } from "../backoff.ts";
import { platform } from "../platform.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 60_000;
/** A connection that says nothing may be dead without our being told, so it is made anew. */
const MAX_QUIET_MS = 10 * 60_000;
/** A stream that sends more than this in a minute costs more than the polling it saves. */
const MAX_BYTES_PER_MINUTE = 32 * 1024 * 1024;
const FLOOD_PAUSE_MS = 15 * 60_000;

export interface Listener {
  /** Runs before each connection. If it throws, the connection is tried again later. */
  check?(): Promise<void>;
  onOpen(socket: WebSocket): void;
  /** May throw on a frame that it cannot read; the stream goes on. */
  onFrame(frame: string | Uint8Array): void;
}

/** Stays connected, with back-off, until the signal aborts. It never rejects. */
export async function listen(url: URL, listener: Listener, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    const started = Date.now();
    const flooded = await connect(url, listener, signal).catch(() => false);
    if (Date.now() - started > LONGEST_RETRY_MS) failures = 0;
    const retryMs = backoff(FIRST_RETRY_MS, failures, LONGEST_RETRY_MS);
    const pause = flooded ? FLOOD_PAUSE_MS : retryMs * (1 + Math.random() / 2);
    await sleep(pause, signal).catch(() => {});
  }
}

/** Resolves when the connection ends, to whether it was dropped for sending too much. */
async function connect(url: URL, listener: Listener, signal: AbortSignal): Promise<boolean> {
  await listener.check?.();
  signal.throwIfAborted();
  // Deno follows the proxy variables by itself, and Bun must be told.
  const proxy = platform.proxyFor(url)?.href;
  const options = (proxy && { proxy }) as undefined;
  const socket = new WebSocket(url.href.replace(/^http/, "ws"), options);
  const ended = Promise.withResolvers<boolean>();
  const end = (): void => ended.resolve(false);
  let bytes = 0;
  let heardAt = Date.now();
  const meter = setInterval(() => {
    bytes = 0;
    if (Date.now() - heardAt > MAX_QUIET_MS) end();
  }, 60_000);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.onOpen(socket);
  socket.onclose = socket.onerror = end;
  socket.onmessage = ({ data }) => {
    const frame = typeof data === "string" ? data : new Uint8Array(data);
    heardAt = Date.now();
    if ((bytes += frame.length) > MAX_BYTES_PER_MINUTE) return ended.resolve(true);
    try {
      listener.onFrame(frame);
    } catch {
      // A wake-up is only a hint, and polling finds whatever this one meant.
    }
  };
  signal.addEventListener("abort", end);
  try {
    return await ended.promise;
  } finally {
    clearInterval(meter);
    signal.removeEventListener("abort", end);
    socket.onopen = socket.onmessage = null;
    socket.close();
  }
}
