import { messageOf, RadialError } from "../errors.ts";
import type { Finding } from "../records/types.ts";
import { readTextFile } from "./input.ts";

const SEVERITIES = ["info", "warning", "error"] as const;
const FIELDS = ["severity", "body", "path", "line"];

export async function readFindingsFile(path: string): Promise<Finding[]> {
  return parseFindings(await readTextFile(path), path === "-" ? "standard input" : path);
}

/** Reads a JSON array of findings. `name` says where the text came from. */
export function parseFindings(text: string, name: string): Finding[] {
  let entries: unknown;
  try {
    entries = JSON.parse(text);
  } catch (cause) {
    throw new RadialError(`${name} is not JSON (${messageOf(cause)}); give an array of findings`);
  }
  if (!Array.isArray(entries)) {
    throw new RadialError(`${name} must hold a JSON array of findings, each in { }`);
  }
  return entries.map((entry, at) => readFinding(entry, `${name}: finding ${at + 1}`));
}

function readFinding(entry: unknown, name: string): Finding {
  if (typeof entry !== "object" || entry === null || Array.isArray(entry)) {
    throw new RadialError(`${name} must be an object with a severity and a body`);
  }
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(entry)) {
    const field = key.trim().toLowerCase();
    if (!FIELDS.includes(field) || fields.has(field)) {
      throw new RadialError(`${name} has an extra field "${key}"; use ${FIELDS.join(", ")}`);
    }
    fields.set(field, typeof value === "string" ? value.trim() : value);
  }
  const [given, body, path, line] = FIELDS.map((field) => fields.get(field) ?? "");
  const severity = SEVERITIES.find((known) =>
    typeof given === "string" && known === given.toLowerCase()
  );
  if (!severity) throw new RadialError(`${name} needs a severity of info, warning or error`);
  if (typeof body !== "string" || body === "") throw new RadialError(`${name} needs a body`);
  if (typeof path !== "string") throw new RadialError(`${name} has a path that is not a string`);
  const number = typeof line === "string" || typeof line === "number" ? Number(line) : NaN;
  if (line !== "" && !(Number.isSafeInteger(number) && number >= 1)) {
    throw new RadialError(`${name} has a line that is not a whole number from 1`);
  }
  return { severity, body, ...path && { path }, ...line !== "" && { line: number } };
}
