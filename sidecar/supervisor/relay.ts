import { once } from "node:events";
import { connect, createServer, type ListenOptions, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { codeOf, messageOf } from "../../core/errors.ts";
import { splice } from "../../core/network/splice.ts";
import { tunnel } from "../../core/network/tunnel.ts";
import type { Streams } from "../../core/sidecar/streams.ts";
import type { Gate, Order } from "../../core/sidecar/supervision.ts";

const DIAL_TIMEOUT_MS = 15_000;

type Dial = () => Promise<Duplex>;

/** Opens the sandbox's endpoint, having proved that the daemon can be reached from here. */
export async function listen(
  { port, socket, via, tunnels }: Extract<Order, { op: "listen" }>,
  streams: Streams,
): Promise<void> {
  const dial: Dial = async () => {
    if (via === "stream") return streams.connect();
    if (via !== "socket") return await passGate(via);
    const daemon = connect(socket);
    await once(daemon, "connect");
    return daemon;
  };
  try {
    (await dial()).destroy();
  } catch (error) {
    const [address, remedy] = typeof via === "object"
      ? [`${via.host}:${via.port}`, "check run.turnListen and the firewall"]
      : ["its Unix socket", 'if the engine runs in a VM, set run.turnTransport to "stream"'];
    throw new Error(
      `the sandbox cannot reach the daemon at ${address} (${codeOf(error) ?? messageOf(error)}); ` +
        remedy,
    );
  }
  await relay({ host: "127.0.0.1", port }, dial);
  if (via !== "socket") await relay({ path: socket }, dial);
  const proxy = new URL(`http://127.0.0.1:${port}`);
  for (const { host, port } of tunnels) {
    const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
    const address = { host: host === "localhost" ? "127.0.0.1" : host, port };
    await relay(address, () => tunnel(proxy, authority));
  }
}

function passGate({ host, port, token }: Gate): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const daemon = connect({ host, port, noDelay: true });
    const timer = setTimeout(() => daemon.destroy(new Error("timed out")), DIAL_TIMEOUT_MS);
    daemon.on("error", reject).on("close", () => {
      clearTimeout(timer);
      reject(new Error("turned away"));
    }).once("data", () => {
      clearTimeout(timer);
      resolve(daemon);
    }).write(token);
  });
}

async function relay(address: ListenOptions, dial: Dial): Promise<void> {
  const server = createServer({ noDelay: true }, async (client) => {
    client.on("error", () => {});
    const daemon = await dial().catch(() => undefined);
    if (daemon) splice(client, daemon);
    else client.destroy();
  });
  await once(server.listen(address), "listening");
}
