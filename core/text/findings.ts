import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { messageOf, RadialError } from "../errors.ts";
import { FINDING } from "../records/finding.ts";
import type { Finding } from "../records/types.ts";
import { readTextFile } from "./input.ts";

const FIELDS = Object.keys(FINDING.shape);
/** No line of JSON starts so, and an array copied from a chat often comes inside one. */
const CODE_FENCE = /^```\w* *$/gm;

export async function readFindingsFile(path: string): Promise<Finding[]> {
  return parseFindings(await readTextFile(path), path === "-" ? "standard input" : path);
}

/** Reads a JSON array of findings. `name` says where the text came from. */
export function parseFindings(text: string, name: string): Finding[] {
  const entries = parseJson(text.replace(CODE_FENCE, ""), name);
  if (!Array.isArray(entries)) {
    throw new RadialError(
      `${name} does not hold a JSON array; put the findings in [ ], each in { }`,
    );
  }
  return entries.map((entry, at) => readFinding(entry, `${name}: finding ${at + 1}`));
}

/** Allows the comments and trailing commas that hand-written files have. */
function parseJson(text: string, name: string): unknown {
  const errors: ParseError[] = [];
  let cause: string;
  try {
    const value = parse(text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return value;
    const line = text.slice(0, errors[0].offset).split("\n").length;
    cause = `${printParseErrorCode(errors[0].error)} on line ${line}`;
  } catch (error) {
    cause = messageOf(error);
  }
  throw new RadialError(`${name} is not JSON (${cause}); give an array of findings`);
}

function readFinding(entry: unknown, name: string): Finding {
  if (typeof entry !== "object" || entry === null || Array.isArray(entry)) {
    throw new RadialError(`${name} is not an object; give it a severity and a body in { }`);
  }
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(entry)) {
    const field = FIELDS.find((known) => known.toLowerCase() === key.trim().toLowerCase());
    if (field === undefined || fields.has(field)) {
      throw new RadialError(`${name} has an extra field "${key}"; use ${FIELDS.join(", ")}`);
    }
    fields.set(field, tidied(field, value));
  }
  const given = [...fields].filter(([field, value]) =>
    value !== null && (value !== "" || field === "suggestion")
  );
  const { data, error } = FINDING.safeParse(Object.fromEntries(given));
  if (error) throw new RadialError(`${name} ${error.issues[0].message}`);
  return data;
}

function tidied(field: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (field === "suggestion") return value;
  const text = value.trim();
  if (field === "line" || field === "endLine") return text && Number(text);
  return field === "severity" || field === "side" ? text.toLowerCase() : text;
}
