import type { Usage } from "../../../core/records/types.ts";

export interface HarnessFailure {
  /** `credential` and `quota` pause the profile; `budget` is this turn's limit, `day` a daily one. */
  kind: "credential" | "quota" | "budget" | "day" | "error";
  message: string;
  /** When the provider says it will work again, in epoch milliseconds. */
  retryAt?: number;
}

export interface TurnBudget {
  tokens: number;
  costMicroUsd: number;
  /** The daily limits, which all running turns draw on. */
  day?: {
    /** Called with all that the turn has used, whenever that changes. */
    charge(usage: Usage, model?: string): void;
    /** Why they allow no further call, if they do not. */
    refusal(): string | undefined;
  };
}
