import type { Usage } from "../../../core/records/types.ts";
import type { HarnessFailure, TurnBudget } from "./budget.ts";
import { type Price, priceOf } from "./prices.ts";

/** The first four counts do not overlap, whichever way the provider reports them. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour. */
  hourCacheWrite: number;
}

/** What Anthropic charges for such a write, as a multiple of the price of input. */
const HOUR_CACHE_WRITE_FACTOR = 2;

export const NO_TOKENS: Tokens = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  hourCacheWrite: 0,
};

/** What one turn has used. */
export class Spend {
  readonly #prices: Record<string, Price>;
  readonly #onChange: (usage: Usage) => void;
  #input = 0;
  #output = 0;
  #cached = 0;
  #cost: number | undefined;
  #reportedCost: number | undefined;
  #anyUnpriced = false;

  constructor(prices: Record<string, Price>, onChange: (usage: Usage) => void = () => {}) {
    this.#onChange = onChange;
    this.#prices = prices;
  }

  /** `call` is all that has been counted for the call that `added` is part of, since size sets rates. */
  add(model: string, added: Tokens, call: Tokens = added): void {
    const { input, output, cacheRead, cacheWrite, hourCacheWrite } = added;
    this.#input += input + cacheWrite;
    this.#output += output;
    this.#cached += cacheRead;
    const price = priceOf(model, this.#prices, call.input + call.cacheRead + call.cacheWrite);
    if (price) {
      // Dollars per million tokens are also millionths of a dollar per token.
      this.#cost = (this.#cost ?? 0) + input * price.input + output * price.output +
        cacheRead * (price.cacheRead ?? price.input) +
        (cacheWrite - hourCacheWrite) * (price.cacheWrite ?? price.input) +
        hourCacheWrite * price.input * HOUR_CACHE_WRITE_FACTOR;
    } else if (input + output + cacheRead + cacheWrite > 0) this.#anyUnpriced = true;
    this.#onChange(this.usage());
  }

  /** Adds what the harness says it spent, which counts if any call had no known price. */
  addReportedCost(microUsd: number): void {
    if (microUsd <= 0) return;
    this.#reportedCost = (this.#reportedCost ?? 0) + microUsd;
    this.#onChange(this.usage());
  }

  usage(): Usage {
    // The harness's figure covers the priced calls too, so the two are not added.
    const cost = this.#anyUnpriced && this.#cost !== undefined
      ? Math.max(this.#cost, this.#reportedCost ?? 0)
      : this.#cost ?? this.#reportedCost;
    return {
      inputTokens: this.#input,
      outputTokens: this.#output,
      ...(this.#cached > 0 && { cachedTokens: this.#cached }),
      ...(cost !== undefined && { costMicroUsd: Math.round(cost) }),
    };
  }

  /** Says which limit is used up, if one is. Cache reads count in cost only. */
  exhausted(budget: TurnBudget): HarnessFailure | undefined {
    const { inputTokens, outputTokens, costMicroUsd } = this.usage();
    const limit = inputTokens + outputTokens >= budget.tokens
      ? `${budget.tokens} tokens`
      : costMicroUsd !== undefined && costMicroUsd >= budget.costMicroUsd
      ? `$${budget.costMicroUsd / 1e6}`
      : undefined;
    if (limit === undefined) {
      const message = budget.day?.refusal();
      return message === undefined ? undefined : { kind: "day", message };
    }
    const message = `the turn used up its budget of ${limit}; ` +
      "ask for less at once, or have the operator raise run.limits.turn";
    return { kind: "budget", message };
  }
}

/** How far running counts have risen. They are repeated as a reply goes on, and never fall. */
export function growth(before: Tokens, now: Tokens): Tokens {
  return combine(before, now, (old, current) => Math.max(0, current - old));
}

export function sum(a: Tokens, b: Tokens): Tokens {
  return combine(a, b, (x, y) => x + y);
}

function combine(a: Tokens, b: Tokens, operation: (x: number, y: number) => number): Tokens {
  return {
    input: operation(a.input, b.input),
    output: operation(a.output, b.output),
    cacheRead: operation(a.cacheRead, b.cacheRead),
    cacheWrite: operation(a.cacheWrite, b.cacheWrite),
    hourCacheWrite: operation(a.hourCacheWrite, b.hourCacheWrite),
  };
}
