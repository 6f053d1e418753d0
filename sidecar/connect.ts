import process from "node:process";
import { tunnel } from "../core/network/tunnel.ts";
import { ENDPOINT_URL } from "../core/sidecar/calls.ts";

/** Joins stdin and stdout to a host by way of the daemon, as ssh's ProxyCommand. */
export async function connect(host: string, port: string): Promise<void> {
  const name = host.includes(":") ? `[${host}]` : host;
  const socket = await tunnel(new URL(ENDPOINT_URL), `${name}:${port}`);
  socket.once("close", () => process.stdin.destroy());
  process.stdin.pipe(socket).pipe(process.stdout);
}
