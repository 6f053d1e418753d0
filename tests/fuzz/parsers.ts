// Each parser of outside input, with a valid sample and its stated limit.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { zstdCompressSync } from "node:zlib";
import { BytesWrapper, decode, encode } from "@atcute/cbor";
import { MAX_LINE_BYTES, readArchive } from "../../core/private/archive/format.ts";
import { MAX_ENVELOPE_BYTES, parseEnvelope } from "../../core/private/envelope.ts";
import { MAX_TICKET_BYTES, parseTicket } from "../../core/private/ticket.ts";
import { MAX_FRAME_BYTES, readFrame } from "../../core/private/wire/frame.ts";
import { fromWire, toWire } from "../../core/private/wire/messages.ts";
import { MAX_REF_LENGTH, parseRef } from "../../core/records/ref.ts";
import { MAX_CALL_BYTES } from "../../core/sidecar/calls.ts";
import { parseJson } from "../../core/text/json.ts";
import { MAX_GH_REQUEST_BYTES } from "../../daemon/forge/github/broker/broker.ts";
import { checkGraphql } from "../../daemon/forge/github/broker/graphql.ts";
import { FLUSH, MAX_COMMAND_BYTES, packet, readPush } from "../../daemon/broker/git/protocol.ts";
import { Lines, MAX_LINE_LENGTH } from "../../daemon/text/lines.ts";
import { submissionOf } from "../../daemon/turn/submission.ts";
import { begin, open } from "../harness/site.ts";
import { BOT, createTeam } from "../turn/team.ts";

const CHUNK_BYTES = 64 * 1024;

interface Parser {
  sample: string | Uint8Array;
  limit: number;
  read(input: Buffer): unknown;
}

const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/private-1/${name}`, import.meta.url));
const archive = fixture("archive.jsonl");
const envelope = Buffer.from(JSON.parse(String(archive).split("\n")[2]).bytes, "base64");

function* chunksOf(input: Buffer) {
  for (let at = 0; at < input.length; at += CHUNK_BYTES) yield input.subarray(at, at + CHUNK_BYTES);
}

async function readCompressed(plain: Buffer) {
  const body = zstdCompressSync(plain);
  const header = Buffer.from([0, 0, 0, 0, 1]);
  header.writeUInt32BE(body.length);
  const parts = [header, body];
  return fromWire(
    await readFrame({ read: () => Promise.resolve(parts.shift()!) }, MAX_FRAME_BYTES),
  );
}

async function harnessStream(name: string, event: object): Promise<Parser> {
  const env = { ANTHROPIC_API_KEY: "made-up-key", CODEX_API_KEY: "made-up-key" };
  const { run } = await begin(await open(name, env, { credentials: "forward" }));
  return {
    sample: `${JSON.stringify(event)}\n`,
    limit: MAX_LINE_LENGTH,
    read(input) {
      const lines = new Lines();
      for (const chunk of chunksOf(input)) {
        for (const line of lines.push(String(chunk))) run.read(line);
      }
      for (const line of lines.end()) run.read(line);
    },
  };
}

const content = [{ type: "text", text: "Hello" }];

export const PARSERS: Record<string, () => Parser | Promise<Parser>> = {
  refs: () => ({
    sample: `at://did:plc:abc/com.disnetdev.radial.goal/3lbqaaaaaaaaa#b${"a".repeat(58)}`,
    limit: MAX_REF_LENGTH,
    read: (input) => parseRef(String(input)),
  }),
  tickets: () => ({
    sample: fixture("ticket.txt"),
    limit: MAX_TICKET_BYTES,
    read: (input) => parseTicket(String(input)),
  }),
  envelopes: () => ({ sample: envelope, limit: MAX_ENVELOPE_BYTES, read: parseEnvelope }),
  "records in envelopes": () => ({
    sample: decode(envelope).record.buf,
    limit: MAX_ENVELOPE_BYTES - envelope.length,
    read: (input) =>
      parseEnvelope(encode({ ...decode(envelope), record: new BytesWrapper(input) })),
  }),
  frames: () => ({
    sample: encode(toWire({ t: "ranges", ranges: [{ prefix: "a", count: 1, xor: 7n }] })),
    limit: MAX_FRAME_BYTES,
    read: readCompressed,
  }),
  archives: () => ({
    sample: archive,
    limit: MAX_LINE_BYTES,
    async read(input) {
      for await (const _entry of readArchive(chunksOf(input)));
    },
  }),
  async "sidecar calls"() {
    const team = await createTeam();
    const subject = await team.artifact("plan");
    const context = {
      index: team.index,
      request: await team.request("review", { subject }),
      actor: BOT,
      secrets: () => ["made-up-secret"],
      provenance: () => ({}),
      deliver: () => Promise.reject(new Error("a review delivers nothing")),
    };
    return {
      sample: JSON.stringify({
        verdict: "approve",
        findings: [{ severity: "info", body: "Fine" }],
      }),
      limit: MAX_CALL_BYTES,
      read: (input) => submissionOf("review", parseJson(String(input)), context),
    };
  },
  "claude's stream": () => harnessStream("claude", { type: "assistant", message: { content } }),
  "codex's stream": () =>
    harnessStream("codex", {
      method: "item/completed",
      params: { item: { type: "agentMessage", text: "Hi" } },
    }),
  "pi's stream": () =>
    harnessStream("pi", { type: "message_end", message: { role: "assistant", content } }),
  pushes: () => ({
    sample: packet(`${"0".repeat(40)} ${"a".repeat(40)} refs/heads/radial/impl-1\0 caps`) + FLUSH,
    limit: MAX_COMMAND_BYTES,
    read: (input) => readPush(Readable.from(chunksOf(input))),
  }),
  "GraphQL queries": () => ({
    sample: `query { repository(owner: "a", name: "b") { ...F ...F } }
      fragment F on Repository { name pullRequest(number: 1) { title } }`,
    limit: MAX_GH_REQUEST_BYTES,
    read: (input) => checkGraphql({ query: String(input) }),
  }),
};
