import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect } from "node:net";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { encodeFrame, readFrames } from "../../core/sidecar/frames.ts";
import { FRAME, MAX_REPLY_BYTES } from "../../core/sidecar/supervision.ts";
import { VERSION } from "../../core/version.ts";
import { TcpGate } from "../../daemon/runner/gate.ts";
import { Supervisor } from "../../daemon/runner/supervisor.ts";

const command = { argv: ["true"], cwd: "/", env: {} };

/** The daemon's end, with the test playing a supervisor that an agent has taken over. */
function scripted(version = VERSION) {
  const output = new PassThrough();
  const explain = () => Promise.resolve(new Error("gone"));
  const supervisor = new Supervisor({ output, send() {}, close: () => output.destroy(), explain });
  output.write(encodeFrame(FRAME.hello, 0, JSON.stringify({ version, commit: "abc" })));
  return { supervisor, output };
}

Deno.test("frames survive being cut at any point", async () => {
  const frame = fc.tuple(fc.nat(255), fc.nat(2 ** 24 - 1), fc.uint8Array({ maxLength: 40 }));
  const property = fc.asyncProperty(
    fc.array(frame),
    fc.integer({ min: 1, max: 60 }),
    async (sent, size) => {
      const bytes = Buffer.concat(sent.map((parts) => encodeFrame(...parts)));
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      const got = await Array.fromAsync(readFrames(Readable.from(chunks), 40));
      assert.deepEqual(
        got.map(({ kind, id, payload }) => [kind, id, new Uint8Array(payload)]),
        sent,
      );
    },
  );
  await fc.assert(property, { seed: 1 });
});

Deno.test("whatever a supervisor sends, its process ends with an exit code", async () => {
  const frame = fc.tuple(fc.nat(9), fc.nat(2), fc.string()).map((parts) => encodeFrame(...parts));
  const property = fc.asyncProperty(
    fc.array(fc.oneof(frame, frame, fc.uint8Array())),
    async (chunks) => {
      const { supervisor, output } = scripted();
      const child = supervisor.exec(command);
      output.end(Buffer.concat(chunks));
      assert.ok(Number.isInteger(await child.exited));
      await Promise.all([text(child.stdout), text(child.stderr), supervisor.ended]);
    },
  );
  await fc.assert(property, { seed: 1 });
});

Deno.test("an oversized frame ends the sandbox before it is read", async () => {
  const { supervisor, output } = scripted();
  const child = supervisor.exec(command);
  output.write(encodeFrame(FRAME.stdout, 1, new Uint8Array(MAX_REPLY_BYTES + 1)).subarray(0, 8));
  assert.match(await text(child.stderr), /sent garbage.*over the limit/);
  assert.equal(supervisor.alive, false);
});

Deno.test("a sidecar of another version is refused", async () => {
  await assert.rejects(
    scripted("0.0.1").supervisor.ready,
    /sidecar is 0.0.1 \(abc\) but radiald is/,
  );
});

Deno.test("the gate admits only a live token, to its own holder", async () => {
  await using stack = new AsyncDisposableStack();
  const gate = stack.adopt(new TcpGate({ address: "127.0.0.1", port: 0 }), (gate) => gate.close());
  const [a, b] = await Promise.all(
    ["a", "b"].map((name) => gate.issue((socket) => socket.end(name))),
  );
  async function knock(opening: string): Promise<string> {
    const socket = connect(a.port, "127.0.0.1");
    await once(socket, "connect");
    socket.write(opening);
    return await text(socket).catch(() => "");
  }
  assert.deepEqual([await knock(a.token), await knock(b.token)], ["+a", "+b"]);
  assert.equal(await knock("0".repeat(64)), "");
  assert.equal(await knock(`GET /${a.token} HTTP/1.1\r\n\r\n`), "");
  a.revoke();
  assert.equal(await knock(a.token), "");
  const rival = new TcpGate({ address: "127.0.0.1", port: a.port });
  await assert.rejects(rival.issue(() => {}), /EADDRINUSE.*run.turnListen/);
});
