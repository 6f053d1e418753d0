import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import process from "node:process";
import type * as Iroh from "@number0/iroh";
import { abortable } from "../../abortable.ts";
import { messageOf, RadialError, UnavailableError } from "../../errors.ts";
import type { Relays } from "../relays.ts";
import type { Address, Connection, Stream, Transport } from "./transport.ts";

const ALPN = [...Buffer.from("radial/private/1")];
/** The binding passes bytes as arrays of numbers, so one call moves no more than this. */
const SLICE_BYTES = 128 * 1024;
const MAX_PENDING_HANDSHAKES = 64;
/** Closing tells peers at once, and then lingers for any that never answered. */
const CLOSE_WAIT_MS = 500;
/** An endpoint that has met nobody has nobody to tell. */
const LONE_CLOSE_WAIT_MS = 50;

export interface BindOptions {
  /** The endpoint's Ed25519 secret, in base64url. */
  seed: string;
  relays: Relays;
  /** The UDP port. Default: any. */
  port?: number;
  onPhase?(phase: string): void;
}

/** The binding borrows the objects of an async call, and crashes if one is collected meanwhile. */
const borrowed = new Set<unknown[]>();

async function keeping<T>(objects: unknown[], call: Promise<T>): Promise<T> {
  borrowed.add(objects);
  try {
    return await call;
  } catch (error) {
    throw new UnavailableError(messageOf(error).split("\n")[0], { cause: error });
  } finally {
    borrowed.delete(objects);
  }
}

async function loadIroh(): Promise<typeof Iroh.default> {
  try {
    return (await import("@number0/iroh")).default;
  } catch (cause) {
    throw new RadialError(
      `iroh has no build that loads on ${process.platform}-${process.arch}, so this machine ` +
        "cannot reach peers; move the space with `radial private export` and `radial private import`",
      { cause },
    );
  }
}

export async function bindTransport(options: BindOptions): Promise<Transport> {
  const { seed, relays, port = 0, onPhase } = options;
  onPhase?.("import");
  const iroh = await loadIroh();
  onPhase?.("bind");
  const mode = relays === "disabled"
    ? iroh.RelayMode.disabled()
    : relays === "default"
    ? iroh.RelayMode.defaultMode()
    : iroh.RelayMode.customFromUrls(relays);
  const builder = iroh.Endpoint.builder();
  // The minimal preset has no DNS discovery: addresses come from the directory alone.
  builder.applyMinimal();
  builder.relayMode(mode);
  builder.secretKey([...Buffer.from(seed, "base64url")]);
  builder.alpns([ALPN]);
  builder.bindAddr(`0.0.0.0:${port}`);
  const endpoint = await keeping([builder, mode], builder.bind());
  const [ipv4] = endpoint.boundSockets().filter((socket) => !socket.startsWith("["));
  let met = false;
  const meet = (connection: Iroh.Connection): Connection => {
    met = true;
    return wrap(connection);
  };

  return {
    port: Number(ipv4.split(":")[1]),
    address(): Address {
      const address = endpoint.addr();
      const relay = address.relayUrl();
      return {
        endpoint: hexOf(endpoint.id()),
        relays: relay ? [relay] : [],
        // The IPv6 socket's port changes with every start, and would republish the address.
        addresses: address.directAddresses().filter((socket) => !socket.startsWith("[")).sort(),
      };
    },
    async online(signal): Promise<void> {
      if (relays === "disabled") return;
      await abortable(keeping([endpoint], endpoint.online()), signal).catch(() => {});
    },
    async connect(address, signal): Promise<Connection> {
      const remote = iroh.EndpointId.fromBytes([...Buffer.from(address.endpoint, "hex")]);
      const relay = relays === "disabled" ? null : address.relays[0];
      const target = new iroh.EndpointAddr(remote, relay, address.addresses.filter(isSocket));
      const dial = keeping([endpoint, target, remote], endpoint.connect(target, ALPN)).then(meet);
      dial.then((late) => signal.aborted && late.close("timed out"), () => {});
      return await abortable(dial, signal);
    },
    listen(onConnection): void {
      acceptAll(endpoint, (connection) => onConnection(meet(connection))).catch(() => {});
    },
    async close(): Promise<void> {
      const limit = AbortSignal.timeout(met ? CLOSE_WAIT_MS : LONE_CLOSE_WAIT_MS);
      await abortable(keeping([endpoint], endpoint.close()), limit).catch(() => {});
    },
  };
}

async function acceptAll(
  endpoint: Iroh.Endpoint,
  onConnection: (connection: Iroh.Connection) => void,
): Promise<void> {
  let pending = 0;
  for (let incoming; (incoming = await keeping([endpoint], endpoint.acceptNext()));) {
    if (pending >= MAX_PENDING_HANDSHAKES) {
      await keeping([incoming], incoming.refuse()).catch(() => {});
      continue;
    }
    pending++;
    keeping([incoming], incoming.accept())
      .then((accepting) => keeping([accepting], accepting.connect()))
      .then(onConnection, () => {})
      .finally(() => pending--);
  }
}

/** The limit of 100 open streams stays: once lowered, iroh never grants the 101st stream. */
function wrap(connection: Iroh.Connection): Connection {
  return {
    remote: hexOf(connection.remoteId()),
    open: async () => wrapStream(await keeping([connection], connection.openBi())),
    accept: async () => wrapStream(await keeping([connection], connection.acceptBi())),
    close: (reason) => connection.close(0n, [...Buffer.from(reason)]),
    closeReason: () => connection.closeReason() ?? undefined,
  };
}

function wrapStream({ send, recv }: Iroh.BiStream): Stream {
  return {
    async read(length): Promise<Uint8Array> {
      const bytes = new Uint8Array(length);
      for (let at = 0; at < length; at += SLICE_BYTES) {
        bytes.set(await keeping([recv], recv.readExact(Math.min(SLICE_BYTES, length - at))), at);
      }
      return bytes;
    },
    async write(bytes): Promise<void> {
      for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
        await keeping([send], send.writeAll(numbers(bytes.subarray(at, at + SLICE_BYTES))));
      }
    },
    end(): void {
      keeping([send], send.finish()).catch(() => {});
      keeping([recv], recv.stop(0n)).catch(() => {});
    },
  };
}

/** Several times faster than `Array.from`, which goes through the iterator. */
function numbers(bytes: Uint8Array): number[] {
  const array = new Array<number>(bytes.length);
  for (let at = 0; at < bytes.length; at++) array[at] = bytes[at];
  return array;
}

function isSocket(text: string): boolean {
  const [, host = "", port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(text) ?? [];
  return isIP(host) !== 0 && Number(port) <= 0xffff;
}

function hexOf(id: Iroh.EndpointId): string {
  return Buffer.from(id.toBytes()).toString("hex");
}
