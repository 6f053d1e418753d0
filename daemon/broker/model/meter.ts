import { count, fields, items, parseJson, text } from "../../../core/text/json.ts";
import { Lines, MAX_LINE_LENGTH } from "../../text/lines.ts";
import { growth, NO_TOKENS, sum, type Tokens } from "./spend.ts";

export const BYTES_PER_TOKEN = 4;
/** Where each format puts a piece of what the model writes. */
const FRAGMENT = /"(?:text|delta|content|thinking|partial_json|arguments)": ?"([^"]*)/g;
const KNOWN_COUNT = /_tokens$|TokenCount$/;
/** OpenAI turns a streamed call down with status 200 and one of these, before any work is done. */
const REFUSALS = ["rate_limit_exceeded", "insufficient_quota", "context_length_exceeded"];

/** Gets each rise in the counts as soon as it is reported, and the counts so far. */
type Charge = (model: string, added: Tokens, call: Tokens) => void;

/** Reads the model and the token counts out of one reply as it passes, in any provider's format. */
export class Meter {
  model = "";
  /** Whether the provider has reported any count, or that there is nothing to count. */
  counted = false;
  #tokens = NO_TOKENS;
  /** The length of what the model has written since the last counts. */
  #uncounted = 0;
  /** The reply so far, if it is one JSON document and not a stream of events. */
  #document: string | undefined;
  readonly #decoder = new TextDecoder();
  readonly #lines = new Lines();
  readonly #charge: Charge;

  constructor(charge: Charge) {
    this.#charge = charge;
  }

  push(chunk: Uint8Array): void {
    const decoded = this.#decoder.decode(chunk, { stream: true });
    for (const line of this.#lines.push(decoded)) this.#line(line);
  }

  end(): void {
    for (const line of this.#lines.end()) this.#line(line);
    if (this.#document) this.#read(this.#document);
    const output = Math.ceil(this.#uncounted / BYTES_PER_TOKEN);
    if (output > 0) this.#charge(this.model, { ...NO_TOKENS, output }, this.#tokens);
  }

  #line(line: string): void {
    if (line.startsWith("data:")) return this.#read(line.slice("data:".length));
    if (/^[{[]/.test(line)) this.#document ??= "";
    if (this.#document !== undefined && this.#document.length < MAX_LINE_LENGTH) {
      this.#document += line;
    }
  }

  #read(json: string): void {
    for (const [, fragment] of json.matchAll(FRAGMENT)) this.#uncounted += fragment.length;
    // Nearly all events are fragments of text, which are not worth parsing.
    if (!json.includes('"usage') && !json.includes('"response.failed"')) return;
    // Without `alt=sse`, Gemini streams one list, whose last item has the totals.
    const event = fields([parseJson(json)].flat().at(-1));
    const reply = fields(event.message ?? event.response ?? event);
    this.model = text(reply.model ?? reply.modelVersion) || this.model;
    if (REFUSALS.includes(text(fields(reply.error).code))) this.counted = true;
    const usage = reply.usage ?? reply.usageMetadata ?? fields(reply.x_groq).usage ??
      items(reply.choices).at(0)?.usage;
    // Counts under names that are not known here must not make a call free.
    if (!Object.keys(fields(usage)).some((name) => KNOWN_COUNT.test(name))) return;
    const added = growth(this.#tokens, tokensOf(usage));
    this.#tokens = sum(this.#tokens, added);
    this.counted = true;
    this.#uncounted = 0;
    this.#charge(this.model, added, this.#tokens);
  }
}

/** Anthropic counts cached tokens apart from the input. The others count them within it. */
export function tokensOf(reported: unknown): Tokens {
  const usage = fields(reported);
  const details = fields(usage.input_tokens_details ?? usage.prompt_tokens_details);
  const input = count(usage.input_tokens ?? usage.prompt_tokens ?? usage.promptTokenCount);
  const cachedWithin = Math.min(
    input,
    count(
      details.cached_tokens ?? usage.cached_input_tokens ?? usage.cachedContentTokenCount ??
        usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? usage.num_cached_tokens,
    ),
  );
  const writtenWithin = Math.min(input - cachedWithin, count(details.cache_write_tokens));
  const cacheWrite = writtenWithin + count(usage.cache_creation_input_tokens);
  const forAnHour = count(fields(usage.cache_creation).ephemeral_1h_input_tokens);
  return {
    input: input - cachedWithin - writtenWithin,
    output: count(usage.output_tokens ?? usage.completion_tokens ?? usage.candidatesTokenCount) +
      count(usage.thoughtsTokenCount),
    cacheRead: cachedWithin + count(usage.cache_read_input_tokens),
    cacheWrite,
    hourCacheWrite: Math.min(cacheWrite, forAnHour),
  };
}
