import { FINDING } from "../records/finding.ts";
import type { Finding } from "../records/types.ts";
import { readEntries } from "./entries.ts";
import { readTextFile } from "./input.ts";

export async function readFindingsFile(path: string): Promise<Finding[]> {
  return parseFindings(await readTextFile(path), path === "-" ? "standard input" : path);
}

/** Reads a JSON array of findings. `name` says where the text came from. */
export function parseFindings(text: string, name: string): Finding[] {
  const kind = { noun: "finding", needs: "a severity and a body", schema: FINDING };
  return readEntries(text, name, kind, tidied);
}

function tidied(field: string, value: unknown): unknown {
  if (typeof value !== "string" || field === "suggestion") return value;
  const text = value.trim();
  if (text === "") return undefined;
  if (field === "line" || field === "endLine") return Number(text);
  return field === "severity" || field === "side" ? text.toLowerCase() : text;
}
