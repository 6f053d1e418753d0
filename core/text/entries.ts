// JSON files that people and agents write by hand: an array of objects of one kind.
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import type { z } from "zod";
import { messageOf, RadialError } from "../errors.ts";

/** No line of JSON starts so, and an array copied from a chat often comes inside one. */
const CODE_FENCE = /^```\w* *$/gm;

export interface EntryKind<Shape extends z.ZodRawShape> {
  noun: string;
  /** Its required fields, in words. */
  needs: string;
  /** Each of its messages completes "finding 2 …". */
  schema: z.ZodObject<Shape>;
}

/** `name` says where the text came from. A field that is null, or tidied to nothing, is left out. */
export function readEntries<Shape extends z.ZodRawShape>(
  text: string,
  name: string,
  { noun, needs, schema }: EntryKind<Shape>,
  tidied: (field: string, value: unknown) => unknown,
): z.output<z.ZodObject<Shape>>[] {
  const entries = parseJson(text.replace(CODE_FENCE, ""), name, noun);
  if (!Array.isArray(entries)) {
    throw new RadialError(
      `${name} does not hold a JSON array; put the ${noun}s in [ ], each in { }`,
    );
  }
  const known = Object.keys(schema.shape);
  return entries.map((entry, at) => {
    const place = `${name}: ${noun} ${at + 1}`;
    if (typeof entry !== "object" || entry === null || Array.isArray(entry)) {
      throw new RadialError(`${place} is not an object; give it ${needs} in { }`);
    }
    const fields = new Map<string, unknown>();
    for (const [key, value] of Object.entries(entry)) {
      const field = known.find((it) => it.toLowerCase() === key.trim().toLowerCase());
      if (field === undefined || fields.has(field)) {
        throw new RadialError(`${place} has an extra field "${key}"; use ${known.join(", ")}`);
      }
      fields.set(field, value === null ? undefined : tidied(field, value));
    }
    const given = [...fields].filter(([, value]) => value !== undefined);
    const { data, error } = schema.safeParse(Object.fromEntries(given));
    if (error) throw new RadialError(`${place} ${error.issues[0].message}`);
    return data;
  });
}

/** Allows the comments and trailing commas that hand-written files have. */
function parseJson(text: string, name: string, noun: string): unknown {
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
  throw new RadialError(`${name} is not JSON (${cause}); give an array of ${noun}s`);
}
