// Output goes straight to the file descriptors: setting up `process.stdout` takes longer than a
// whole offline read.
import { fstatSync, writeSync } from "node:fs";
import process from "node:process";
import { codeOf, messageOf, RadialError } from "../errors.ts";
import type { Ref } from "../records/types.ts";
import { formatRef } from "../records/uri.ts";
import type { Failure } from "./failure.ts";
import { safeLine } from "../text/terminal.ts";

/** What JSON leaves bare but a terminal obeys: DEL, C1 controls and direction overrides. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;
const STDOUT = 1;
const STDERR = 2;
const FULL_PIPE_WAIT_MS = 2;
const CLEAR_LINE = "\r\x1b[K";

let json = false;
/** Set by `markFailed`, until it has been printed. */
let failure: Failure | undefined;
let progressShown = false;
let terminal: boolean | undefined;

export function useJson(): void {
  json = true;
}

/** Whether the command line had `--json`. */
export function wantsJson(): boolean {
  return json;
}

/** Whether stdout is read by a person, as opposed to a pipe or a file. */
export function onTerminal(): boolean {
  return terminal ??= isTerminal(STDOUT);
}

/** Writes to stdout as is. Anyone's text must have been through `safeLine` or `safeText`. */
export function print(text: string): void {
  write(STDOUT, `${text}\n`);
}

/**
 * For a result that is bad news, before it is printed. Under `--json` the result gains `error`, or
 * if it is a list is followed by one, so that every failure ends with an object that has it.
 */
export function markFailed(message: string, kind: Failure["kind"] = "failed"): void {
  failure = { kind, message, exitCode: process.exitCode = 1 };
}

export function printMarkedFailure(): void {
  if (json && failure) printJson({});
}

export function printJson(value: unknown, indent: number = onTerminal() ? 2 : 0): void {
  if (failure && !Array.isArray(value)) {
    value = { error: failure, ...value as object };
    failure = undefined;
  }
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
  write(STDERR, `${safeLine(text)}\n`);
}

/** A passing status on a terminal's stderr, which the next output replaces. */
export function progress(text: string): void {
  if (!isTerminal(STDERR)) return;
  write(STDERR, safeLine(text).slice(0, (process.stderr.columns || 80) - 1));
  progressShown = true;
}

export function clearProgress(): void {
  if (progressShown) write(STDERR, "");
}

function isTerminal(fd: number): boolean {
  return fstatSync(fd).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(fd);
}

function write(fd: number, text: string): void {
  if (progressShown) {
    progressShown = false;
    write(STDERR, CLEAR_LINE);
  }
  const bytes = new TextEncoder().encode(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (codeOf(error) === "EAGAIN") waitForReader();
      // Nobody is left to tell, and the command's work still stands.
      else if (fd === STDERR) return;
      // A reader such as `head` that has had enough is no failure.
      else if (codeOf(error) === "EPIPE") process.exit();
      else {throw new RadialError(
          `cannot write the output (${messageOf(error)}); check where it goes`,
        );}
    }
  }
}

function waitForReader(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
}
