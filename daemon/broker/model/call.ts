import { parseJson, text } from "../../../core/text/json.ts";

/** Each draws on what the operator's account has stored, or runs on where no meter can follow. */
const REFUSED_FIELDS = [
  "background",
  "previous_response_id",
  "conversation",
  "cachedContent",
  "cached_content",
];

/** The model that an inference call names, or why the call is not carried. */
export function readCall(
  body: string,
  url: string,
  storageFields: string[] = [],
): { model: string } | { refusal: string } {
  const call = parseJson(body) as Record<string, unknown> | null | undefined;
  if (typeof call !== "object" || call === null) {
    return { refusal: "the call is not a JSON object; send one, uncompressed" };
  }
  const field = REFUSED_FIELDS.find((name) => call[name]) ?? findKey(body, storageFields);
  const inPath = /\/models?\/([^/]+)(:\w+(\?.*)?|\/[\w-]+)$/.exec(url)?.[1];
  if (field === undefined) return { model: inPath?.replaceAll("%3A", ":") ?? text(call.model) };
  return { refusal: `calls that set ${field} are not carried; leave it out` };
}

/** In the text, since parsers differ on which of two equal keys counts. */
function findKey(json: string, keys: string[]): string | undefined {
  if (keys.length === 0) return undefined;
  const plain = json.replace(/\\u00([3-7][\da-f])/gi, (escape, hex) => {
    const character = String.fromCharCode(parseInt(hex, 16));
    return /\w/.test(character) ? character : escape;
  });
  // Within a string, the closing quote would follow a backslash.
  return new RegExp(`"(${keys.join("|")})"\\s*:`).exec(plain)?.[1];
}
