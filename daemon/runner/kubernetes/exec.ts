import { Buffer } from "node:buffer";
import { PassThrough, type Readable } from "node:stream";
import { Exec } from "@kubernetes/client-node";
import { abortable } from "../../../core/abortable.ts";
import { messageOf, UnavailableError } from "../../../core/errors.ts";
import { API_TIMEOUT_MS, type Cluster } from "./cluster.ts";

const STDIN = 0;
const CLOSE = 255;
const MAX_MESSAGE_BYTES = 256 * 1024;
const MAX_STDERR_LENGTH = 4096;
/** Load balancers drop a connection that is quiet for a minute, as a warm sandbox's is. */
const PING_MS = 20_000;

/** The part of the client's WebSocket that is used here. */
interface Connection {
  send(data: Uint8Array, sent: () => void): void;
  ping(): void;
  pause(): void;
  resume(): void;
  terminate(): void;
  on(event: "close", listener: () => void): void;
}

export interface Place {
  pod: string;
  container: string;
}

/** A process in a pod. Unlike a container's own streams, its streams reach no log on the node. */
export interface PodProcess {
  stdout: Readable;
  /** Resolves once the bytes have left, or the connection is gone. */
  write(bytes: Uint8Array): Promise<void>;
  endInput(): void;
  close(): void;
  /** `stderr` is its last few lines. */
  ended: Promise<{ succeeded: boolean; stderr: string }>;
}

export async function execInPod(
  cluster: Cluster,
  { pod, container }: Place,
  argv: string[],
  signal: AbortSignal,
): Promise<PodProcess> {
  const stdout = new PassThrough();
  let stderr = "";
  let succeeded = false;
  // The client moves bytes without waiting for room either way, so the flow is controlled here.
  const fromPod = new PassThrough();
  const opening: Promise<Connection> = new Exec(cluster.config).exec(
    cluster.namespace,
    pod,
    container,
    argv,
    fromPod,
    new PassThrough().on("data", (chunk) => stderr = (stderr + chunk).slice(-MAX_STDERR_LENGTH)),
    new PassThrough(),
    false,
    ({ status }) => succeeded = status === "Success",
  );
  const limit = AbortSignal.any([signal, AbortSignal.timeout(API_TIMEOUT_MS)]);
  const connection = await abortable(opening, limit).catch((error) => {
    opening.then((late) => late.terminate(), () => {});
    signal.throwIfAborted();
    throw new UnavailableError(
      `cannot run a command in the pod ${pod} (${messageOf(error.error ?? error)}); ` +
        "check that its node is up, and that radiald may use pods/exec",
    );
  });
  fromPod.on("error", () => {}).on("data", (chunk) => stdout.write(chunk) || connection.pause());
  stdout.on("error", () => {}).on("drain", () => connection.resume());
  const pings = setInterval(() => connection.ping(), PING_MS);
  const send = (...parts: Uint8Array[]): Promise<void> =>
    new Promise((resolve) => connection.send(Buffer.concat(parts), () => resolve()));

  return {
    stdout,
    async write(bytes) {
      let sent;
      for (let at = 0; at < bytes.length; at += MAX_MESSAGE_BYTES) {
        sent = send(Uint8Array.of(STDIN), bytes.subarray(at, at + MAX_MESSAGE_BYTES));
      }
      await sent;
    },
    endInput: () => void send(Uint8Array.of(CLOSE, STDIN)),
    close: () => connection.terminate(),
    ended: new Promise((resolve) =>
      connection.on("close", () => {
        clearInterval(pings);
        stdout.end();
        resolve({ succeeded, stderr });
      })
    ),
  };
}

/** Runs a command that reads `input` to its end and must succeed. */
export async function feedPod(
  cluster: Cluster,
  place: Place,
  argv: string[],
  input: () => AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  const child = await execInPod(cluster, place, argv, signal);
  try {
    for await (const chunk of input()) await abortable(child.write(chunk), signal);
    child.endInput();
    const { succeeded, stderr } = await abortable(child.ended, signal);
    if (succeeded) return;
    const cause = stderr.trim().split("\n")[0] || "the connection broke";
    throw new UnavailableError(`cannot copy into the pod ${place.pod} (${cause}); check its node`);
  } finally {
    child.close();
  }
}
