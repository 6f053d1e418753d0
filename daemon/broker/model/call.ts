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
export function readCall(body: string, url: string): { model: string } | { refusal: string } {
  const call = parseJson(body) as Record<string, unknown> | null | undefined;
  if (typeof call !== "object" || call === null) {
    return { refusal: "the call is not a JSON object; send one, uncompressed" };
  }
  const field = REFUSED_FIELDS.find((name) => call[name]);
  const inPath = /\/models?\/([^/]+)(:\w+(\?.*)?|\/[\w-]+)$/.exec(url)?.[1];
  if (field === undefined) return { model: inPath?.replaceAll("%3A", ":") ?? text(call.model) };
  return { refusal: `calls that set ${field} are not carried; leave it out` };
}
