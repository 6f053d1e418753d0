import { once } from "node:events";
import { connect, createServer, type ListenOptions, type Socket } from "node:net";
import { codeOf, messageOf } from "../../core/errors.ts";
import type { Gate, Order } from "../../core/sidecar/supervision.ts";

const DIAL_TIMEOUT_MS = 15_000;

type Dial = () => Promise<Socket>;

/** Opens the sandbox's endpoint, having proved that the daemon can be reached from here. */
export async function listen(
  { port, socket, gate }: Extract<Order, { op: "listen" }>,
): Promise<void> {
  const dial: Dial = gate ? () => passGate(gate) : async () => {
    const daemon = connect(socket);
    await once(daemon, "connect");
    return daemon;
  };
  try {
    (await dial()).destroy();
  } catch (error) {
    const address = gate ? `${gate.host}:${gate.port}` : "its Unix socket";
    throw new Error(
      `the sandbox cannot reach the daemon at ${address} (${codeOf(error) ?? messageOf(error)}); ` +
        `check ${gate ? "run.turnListen and the firewall" : "run.turnTransport"}`,
    );
  }
  await relay({ host: "127.0.0.1", port }, dial);
  if (gate) await relay({ path: socket }, dial);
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
    if (!daemon || client.destroyed) {
      daemon?.destroy();
      return void client.destroy();
    }
    daemon.on("error", () => client.destroy());
    client.on("close", () => daemon.destroy());
    client.pipe(daemon).pipe(client);
  });
  await once(server.listen(address), "listening");
}
