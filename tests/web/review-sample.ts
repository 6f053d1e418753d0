// A small service, and two versions of a change to it.
import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";

function png(colour) {
  const side = 96;
  const chunk = (type, data) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  const row = [0, ...Array(side).fill(colour).flat()];
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from([0, 0, 0, side, 0, 0, 0, side, 8, 2, 0, 0, 0])),
    chunk("IDAT", deflateSync(Buffer.from(Array(side).fill(row).flat()))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

const SERVER = `import { createServer } from "node:http";
import { reply } from "./reply.ts";

export function handle(request: Request, routes: Routes): Response {
  const { pathname } = new URL(request.url);
  const route = routes.get(pathname);
  if (!route) return reply(404, "No such page");
  return route(request);
}

/** Routes are looked up by their whole path. */
export class Routes extends Map<string, (request: Request) => Response> {
  add(path: string, text: string): this {
    return this.set(path, () => reply(200, text));
  }
}

export function listen(port: number, routes: Routes): void {
  createServer(adapt(routes)).listen(port);
}
`;

const REPLY = `export function reply(status: number, text: string): Response {
  const headers = { "content-type": "text/plain" };
  return new Response(text, { status, headers });
}
`;

const BUCKET =
  `// A client may burst up to the bucket's size, and then gets one request for each refill.\u202e

export class Bucket {
  private tokens: number;
  private filledAt = Date.now();

  constructor(readonly size: number, readonly refillMs: number) {
    this.tokens = size;
  }

  take(now = Date.now()): boolean {
    const earned = Math.floor((now - this.filledAt) / this.refillMs);
    this.tokens += earned;
    this.filledAt += earned * this.refillMs;
    return this.tokens > 0 && this.tokens-- > 0;
  }
}
`;

const LIMITED = SERVER.replace("./reply.ts", "./http/reply.ts")
  .replace("routes: Routes): Response {", "routes: Routes, limiter: Bucket): Response {")
  .replace(
    "  const route =",
    '  if (!limiter.take()) return reply(429, "Slow down");\n  const route =',
  );

export const BASE = {
  "README.md": "# api\n\nA tiny service.\n",
  "docs/logo.png": png([200, 90, 60]),
  "package-lock.json": '{ "lockfileVersion": 2 }\n',
  "src/reply.ts": REPLY,
  "src/server.ts": SERVER,
  "src/throttle.js": "module.exports = () => true; // to do\n",
};

export const FIRST = {
  "README.md": "# api\n\nA tiny service that limits each client's rate.\n",
  "docs/logo.png": png([90, 84, 214]),
  "package-lock.json": '{ "lockfileVersion": 3 }\n',
  "src/reply.ts": null,
  "src/http/reply.ts": REPLY,
  "src/limit/bucket.ts": BUCKET,
  "src/server.ts": LIMITED.replace("  return route(", "  console.log(pathname);\n  return route("),
  "src/throttle.js": null,
  "tests/bucket_test.py": 'def test_burst(client):\n    assert client.get("/").status == 200\n',
};

export const MEANWHILE = { "LICENSE": "Anyone may use it.\n" };

export const SECOND = {
  "src/limit/bucket.ts": BUCKET.replace("\u202e", "\n// It never holds more than its size.")
    .replace("+= earned", "= Math.min(this.size, this.tokens + earned)"),
  "src/server.ts": LIMITED,
};
