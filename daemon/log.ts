import { writeSync } from "node:fs";
import { safeLine } from "../core/text/terminal.ts";

const STDERR = 2;

export type LogFormat = "text" | "json";
export type LogFields = Record<string, string | number | boolean | undefined>;

/** The message stands alone. The fields repeat its facts for programs, in the JSON form. */
export interface Log {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
}

/** Writes to stderr at once, so that a crash loses nothing. */
export function createLog(format: LogFormat): Log {
  const at = (level: "info" | "warn") => (text: string, fields?: LogFields): void => {
    const time = new Date().toISOString();
    const message = safeLine(text);
    const line = format === "json"
      ? JSON.stringify({ time, level, message, ...fields })
      : `${time} ${level.padEnd(4)} ${message}`;
    try {
      writeSync(STDERR, `${line}\n`);
    } catch {
      // A reader that has gone or stalled must not take running turns with it.
    }
  };
  return { info: at("info"), warn: at("warn") };
}
