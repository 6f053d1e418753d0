import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import process from "node:process";
import { codeOf, messageOf, RadialError } from "../errors.ts";

/** Above the largest record, so that the record's own bound is the one that people meet. */
export const MAX_TEXT_BYTES: number = 4 * 1024 * 1024;

const CHUNK_BYTES = 64 * 1024;

const REASONS: Record<string, string> = {
  ENOENT: "no such file; check the path",
  EISDIR: "it is a directory; name a file",
  EACCES: "permission denied; check who owns it",
};

/** The text of a file, or of stdin for `-`, with no BOM and with LF line ends. */
export async function readTextFile(
  path: string,
  { maxBytes = MAX_TEXT_BYTES }: { maxBytes?: number } = {},
): Promise<string> {
  const name = path === "-" ? "standard input" : path;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of chunksOf(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) break;
    }
  } catch (cause) {
    const reason = REASONS[codeOf(cause) ?? ""] ?? `${messageOf(cause)}; check the file`;
    throw new RadialError(`cannot read ${name}: ${reason}`, { cause });
  }
  if (size > maxBytes) {
    throw new RadialError(`${name} is over the limit of ${maxBytes} bytes; shorten it`);
  }
  const notText = new RadialError(`${name} is not UTF-8 text; save it as UTF-8 and try again`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw notText;
  }
  if (text.includes("\0")) throw notText;
  return text.replace(/\r\n?/g, "\n");
}

export function readStdin(): Promise<string> {
  return readTextFile("-");
}

/** Reads without a stream where it can: loading one doubles the cost of a short command. */
async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  const fd = path === "-" ? 0 : openSync(path, "r");
  const buffer = new Uint8Array(CHUNK_BYTES);
  try {
    for (let count; (count = readSync(fd, buffer)) > 0;) yield buffer.slice(0, count);
  } catch (error) {
    // A non-blocking stdin has nothing yet, and Windows reports the end of a pipe as an error.
    if (path === "-" && codeOf(error) === "EAGAIN") yield* process.stdin;
    else if (codeOf(error) !== "EOF") throw error;
  } finally {
    if (path !== "-") closeSync(fd);
  }
}
