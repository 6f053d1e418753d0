/** US dollars per million tokens. A cache price that is absent is that of input. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** List prices as the catalogue of pi 1.11 gives them: input, output, cache read, cache write. */
const BUILT_IN: Record<string, [number, number, number, number?]> = {
  "claude-fable-5": [10, 50, 1, 12.5],
  "claude-fable-5-1": [10, 50, 0.25, 12.5],
  "claude-fable-5-2": [8, 40, 0.2, 10],
  "claude-haiku-4-5": [1, 5, 0.1, 1.25],
  "claude-haiku-5-5": [0.1, 0.5, 0.01, 0.125],
  "claude-opus-4-5": [5, 25, 0.5, 6.25],
  "claude-opus-4-6": [5, 25, 0.5, 6.25],
  "claude-opus-4-7": [5, 25, 0.5, 6.25],
  "claude-opus-4-8": [5, 25, 0.5, 6.25],
  "claude-opus-5": [5, 25, 0.5, 6.25],
  "claude-opus-5-5": [4, 20, 0.2, 5],
  "claude-opus-5-6": [4, 20, 0.2, 5],
  "claude-sonnet-4-6": [3, 15, 0.3, 3.75],
  "claude-sonnet-5": [2, 10, 0.2, 2.5],
  "claude-sonnet-5-5": [2, 10, 0.1, 2.5],
  "claude-sonnet-5-6": [2, 10, 0.1, 2.5],
  "gemini-2.5-flash": [0.3, 2.5, 0.03],
  "gemini-2.5-flash-lite": [0.1, 0.4, 0.01],
  "gemini-2.5-pro": [1.5, 7.5, 0.15],
  "gemini-3-flash-preview": [0.5, 3, 0.05],
  "gemini-3.1-flash-lite": [0.25, 1.5, 0.025],
  "gemini-3.1-pro-preview": [2, 12, 0.2],
  "gemini-3.1-pro-preview-customtools": [2, 12, 0.2],
  "gemini-3.5-flash": [1.5, 9, 0.15],
  "gemini-3.5-flash-lite": [0.3, 2.5, 0.03],
  "gemini-3.8-flash": [1.5, 7.5, 0.15],
  "gpt-5.1": [1.25, 10, 0.125],
  "gpt-5.2": [1.75, 14, 0.175],
  "gpt-5.3-codex": [1.75, 14, 0.175],
  "gpt-5.4": [2.5, 15, 0.25],
  "gpt-5.4-mini": [0.75, 4.5, 0.075],
  "gpt-5.5": [5, 30, 0.5],
  "gpt-5.6-luna": [0.2, 1.2, 0.02, 0.25],
  "gpt-5.6-sol": [4, 20, 0.4, 5],
  "gpt-5.6-terra": [2, 12, 0.2, 2.5],
  "gpt-6-astra": [10, 50, 1, 12.5],
  "gpt-6-luna": [0.1, 0.5, 0.01, 0.125],
  "gpt-6-sol": [2, 10, 0.2, 2.5],
  "gpt-6.1-sol": [2, 10, 0.1, 2.5],
  "gpt-6.1-terra": [1, 5, 0.05, 1.25],
  "gpt-6.2-astra": [8, 40, 0.4, 10],
  "gpt-6.2-sol": [2, 10, 0.1, 2.5],
  "gpt-6.3-astra": [8, 40, 0.4, 10],
};

/** A call whose prompt has more tokens than `above` costs these multiples of the list price. */
const LONG_PROMPTS = [
  { models: /^claude-haiku-5-5$/, above: 100_000, input: 5, output: 5 },
  { models: /^gemini-3\.1-pro/, above: 200_000, input: 2, output: 1.5 },
  { models: /^gpt-(5\.4$|5\.[56]|6)/, above: 272_000, input: 2, output: 1.5 },
];

/** As in `eu.anthropic.claude-opus-4-5-20251101-v1:0`. */
const ON_BEDROCK = /^(?:[\w-]+\.)?anthropic\.(.+?)(-v\d(:\d)?)?$/;

/** The rates for one call, whose prompt had `prompt` tokens, cached ones included. */
export function priceOf(
  model: string,
  configured: Record<string, Price>,
  prompt: number,
): Price | undefined {
  const undated = model.replace(ON_BEDROCK, "$1").replace(/[-@]\d{4}-?\d\d-?\d\d$/, "");
  const own = [model, undated].find((id) => Object.hasOwn(configured, id));
  if (own !== undefined) return configured[own];
  if (!Object.hasOwn(BUILT_IN, undated)) return undefined;
  const [input, output, cacheRead, cacheWrite = input] = BUILT_IN[undated];
  const times = LONG_PROMPTS.find(({ models, above }) => prompt > above && models.test(undated)) ??
    { input: 1, output: 1 };
  return {
    input: input * times.input,
    output: output * times.output,
    cacheRead: cacheRead * times.input,
    cacheWrite: cacheWrite * times.input,
  };
}
