import { UnavailableError } from "../../errors.ts";
import { RejectedDataError } from "../rejected.ts";
import { encodeFrame, MAX_FRAME_BYTES, readFrame } from "./frame.ts";
import { fromWire, type Message, type MessageOf, toWire } from "./messages.ts";
import type { Connection, Stream } from "./transport.ts";

/** How long one frame may take to arrive or to leave. */
const FRAME_TIMEOUT_MS = 60_000;

export interface ReceiveOptions {
  limit?: number;
  timeoutMs?: number;
}

/** Bytes of frames, in both directions. */
export interface Meter {
  bytes: number;
}

/** The messages of one stream. A wait ends when its connection closes, which a timeout causes. */
export class Channel implements Disposable {
  constructor(
    private readonly connection: Connection,
    private readonly stream: Stream,
    private readonly meter: Meter,
  ) {}

  static async open(connection: Connection, meter: Meter): Promise<Channel> {
    return new Channel(
      connection,
      await within(connection, FRAME_TIMEOUT_MS, connection.open()),
      meter,
    );
  }

  send(message: Message): Promise<void> {
    const frame = encodeFrame(toWire(message));
    this.meter.bytes += frame.length;
    return within(this.connection, FRAME_TIMEOUT_MS, this.stream.write(frame));
  }

  async receive<T extends Message["t"]>(
    expected: T[],
    { limit = MAX_FRAME_BYTES, timeoutMs = FRAME_TIMEOUT_MS }: ReceiveOptions = {},
  ): Promise<MessageOf<T>> {
    const read = (length: number): Promise<Uint8Array> => {
      this.meter.bytes += length;
      return this.stream.read(length);
    };
    const message = fromWire(await within(this.connection, timeoutMs, readFrame({ read }, limit)));
    if (expected.includes(message.t as T)) return message as MessageOf<T>;
    throw new RejectedDataError(
      "malformed frame",
      `got ${message.t} in place of ${expected.join(" or ")}`,
    );
  }

  [Symbol.dispose](): void {
    this.stream.end();
  }
}

async function within<T>(connection: Connection, timeoutMs: number, work: Promise<T>): Promise<T> {
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    connection.close("timed out");
  }, timeoutMs);
  try {
    return await work;
  } catch (error) {
    throw late ? new UnavailableError(`it sent nothing for ${timeoutMs / 1000} s`) : error;
  } finally {
    clearTimeout(timer);
  }
}
