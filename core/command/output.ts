import process from "node:process";
import { codeOf } from "../errors.ts";
import type { Ref } from "../records/types.ts";
import { formatRef } from "../records/uri.ts";
import { safeLine } from "../text/terminal.ts";

/** What JSON leaves bare but a terminal obeys: DEL, C1 controls and direction overrides. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;
const CLEAR_LINE = "\r\x1b[K";

let json = false;
let progressShown = false;
const used = new Set<NodeJS.WriteStream>();

export function useJson(): void {
  json = true;
}

/** Whether the command line had `--json`. */
export function wantsJson(): boolean {
  return json;
}

/** Whether stdout is read by a person, as opposed to a pipe or a file. */
export function onTerminal(): boolean {
  return process.stdout.isTTY === true;
}

/** Writes to stdout as is. Anyone's text must have been through `safeLine` or `safeText`. */
export function print(text: string): void {
  write(process.stdout, `${text}\n`);
}

export function printJson(value: unknown, indent: number = onTerminal() ? 2 : 0): void {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(JSON.stringify(value, null, indent).replace(UNSAFE_IN_JSON, escape));
}

/** Prints `value` under `--json`, and otherwise what `text` returns, if that is anything. */
export function printResult(value: unknown, text: () => string | undefined): void {
  if (json) return printJson(value);
  const rendered = text();
  if (rendered) print(rendered);
}

/** What every write prints: the pinned ref alone, or under `--json` its parts and `details`. */
export function printRef({ uri, cid }: Ref, details: object = {}): void {
  const ref = formatRef({ uri, cid });
  printResult({ uri, cid, ref, ...details }, () => ref);
}

/** One line on stderr, made safe for a terminal. */
export function notice(text: string): void {
  write(process.stderr, `${safeLine(text)}\n`);
}

/** A passing status on a terminal's stderr, which the next output replaces. */
export function progress(text: string): void {
  if (!process.stderr.isTTY) return;
  write(process.stderr, safeLine(text).slice(0, (process.stderr.columns || 80) - 1));
  progressShown = true;
}

/** Resolves when everything printed has been handed to the system. */
export async function flushOutput(): Promise<void> {
  clearProgress();
  await Promise.all([...used].map((stream) => new Promise((done) => stream.write("", done))));
}

function clearProgress(): void {
  if (progressShown) process.stderr.write(CLEAR_LINE);
  progressShown = false;
}

function write(stream: NodeJS.WriteStream, text: string): void {
  clearProgress();
  if (!used.has(stream)) used.add(stream.on("error", stopWriting));
  stream.write(text);
}

/** A reader such as `head` that has had enough is no failure. */
function stopWriting(error: Error): void {
  if (codeOf(error) === "EPIPE") process.exit();
  console.error(`cannot write the output: ${error.message}`);
  process.exit(1);
}
