import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { messageOf } from "../../core/errors.ts";
import { encodeFrame, readFrames } from "../../core/sidecar/frames.ts";
import { Streams } from "../../core/sidecar/streams.ts";
import { FRAME, type Hello, MAX_ORDER_BYTES, type Order } from "../../core/sidecar/supervision.ts";
import { COMMIT, VERSION } from "../../core/version.ts";
import { execute, feed, type Reply } from "./execute.ts";
import { listen } from "./relay.ts";
import { trust } from "./trust.ts";

const streams = new Streams((kind, id, payload) => replyTo(id)(kind, payload));

/** Carries out the daemon's orders. It exits when the daemon goes, and the sandbox ends with it. */
export async function supervise(): Promise<never> {
  // Agents tidy up with broad kills, which must not end their own turn.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  const hello: Hello = { version: VERSION, commit: COMMIT };
  await replyTo(0)(FRAME.hello, JSON.stringify(hello));
  for await (const frame of readFrames(process.stdin, MAX_ORDER_BYTES)) {
    if (streams.receive(frame)) continue;
    const { id, payload } = frame;
    const reply = replyTo(id);
    carryOut(JSON.parse(payload.toString()), id, reply)
      .catch((error) => reply(FRAME.failed, messageOf(error)));
  }
  process.exit(0);
}

function replyTo(id: number): Reply {
  return (kind, payload) =>
    new Promise((resolve) => process.stdout.write(encodeFrame(kind, id, payload), () => resolve()));
}

async function carryOut(order: Order, id: number, reply: Reply): Promise<void> {
  if (order.op === "exec") return await execute(order, id, reply);
  if (order.op === "listen") await listen(order, streams);
  else if (order.op === "trust") trust(order);
  else if (order.op === "input") await feed(order);
  else {
    for (const { path, content, base64, link, mode = 0o600 } of order.files) {
      const directory = path.endsWith("/");
      mkdirSync(directory ? path : dirname(path), { recursive: true, mode: 0o700 });
      if (link) {
        mkdirSync(content, { recursive: true });
        rmSync(path, { recursive: true, force: true });
        symlinkSync(content, path);
      }
      if (directory || link) continue;
      writeFileSync(path, content, { mode, encoding: base64 ? "base64" : "utf8" });
      chmodSync(path, mode);
    }
  }
  await reply(FRAME.done);
}
