// The parts of git's smart HTTP protocol (gitprotocol-pack, gitprotocol-http) that a push uses.
import { Buffer } from "node:buffer";
import { RadialError } from "../../../core/errors.ts";

export const MAX_COMMAND_BYTES = 1024 * 1024;
export const FLUSH = "0000";
const LENGTH_DIGITS = 4;
const MAX_REASON_CHARACTERS = 1000;
const ID = "[0-9a-f]{40}|[0-9a-f]{64}";
const UPDATE = new RegExp(`^(${ID}) (${ID}) ([^\\0- ]{1,1000})(?:\\0[^\\0\\n]*)?\\n?$`);
const SHALLOW = new RegExp(`^shallow (${ID})\\n?$`);

export interface RefUpdate {
  from: string;
  to: string;
  ref: string;
}

export function packet(text: string): string {
  return (Buffer.byteLength(text) + LENGTH_DIGITS).toString(16).padStart(LENGTH_DIGITS, "0") + text;
}

export function isZero(id: string): boolean {
  return /^0+$/.test(id);
}

/** What a pushing client is told. It offers no signed pushes and no push options. */
export function advertise(branches: Map<string, string>): string {
  const lines = [...branches].map(([name, id]) => `${id} refs/heads/${name}`);
  const format = lines[0].indexOf(" ") === 64 ? "sha256" : "sha1";
  lines[0] += `\0report-status delete-refs ofs-delta object-format=${format}`;
  return lines.map((line) => packet(`${line}\n`)).join("") + FLUSH;
}

/** Splits a push into the updates that it asks for and the pack that follows them. */
export async function readPush(
  body: AsyncIterable<Uint8Array>,
): Promise<{ updates: RefUpdate[]; pack: AsyncIterable<Uint8Array> }> {
  const chunks = body[Symbol.asyncIterator]();
  let buffer = Buffer.alloc(0);
  let consumed = 0;
  async function take(length: number): Promise<string> {
    consumed += length;
    if (consumed > MAX_COMMAND_BYTES) throw malformed("names too many refs");
    while (buffer.length < length) {
      const next = await chunks.next();
      if (next.done) throw malformed("ends early");
      buffer = Buffer.concat([buffer, next.value]);
    }
    const text = buffer.toString("utf8", 0, length);
    buffer = buffer.subarray(length);
    return text;
  }

  const updates: RefUpdate[] = [];
  for (let head; (head = await take(LENGTH_DIGITS)) !== FLUSH;) {
    const length = /^[0-9a-f]{4}$/.test(head) ? parseInt(head, 16) - LENGTH_DIGITS : 0;
    if (length <= 0) throw malformed("has a bad length");
    const line = await take(length);
    // The mirror has all the history that a shallow client lacks.
    if (SHALLOW.test(line)) continue;
    const [, from, to, ref] = UPDATE.exec(line) ?? [];
    if (ref === undefined) throw malformed("has a line that is not a ref update");
    updates.push({ from, to, ref });
  }
  async function* pack(): AsyncIterable<Uint8Array> {
    yield buffer;
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
  }
  return { updates, pack: { [Symbol.asyncIterator]: () => pack()[Symbol.asyncIterator]() } };
}

/** Git prints a refusal beside the ref, as `[remote rejected] HEAD -> name (refusal)`. */
export function report(updates: RefUpdate[], refusal?: string): string {
  const reason = refusal?.replace(/\p{C}+/gu, " ").slice(0, MAX_REASON_CHARACTERS);
  const lines = updates.map(({ ref }) =>
    reason === undefined ? `ok ${ref}` : `ng ${ref} ${reason}`
  );
  return ["unpack ok", ...lines].map((line) => packet(`${line}\n`)).join("") + FLUSH;
}

function malformed(reason: string): RadialError {
  return new RadialError(`the push ${reason}; use \`git push origin HEAD\``);
}
