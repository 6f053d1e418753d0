import type { Stored, Usage } from "../records/types.ts";
import type { Folding } from "./folding.ts";
import type { RequestView, SpendTotal, SpendView } from "./views.ts";

/**
 * Every turn under one goal or project. A result's own usage counts until its turn's `turnSpend`
 * names it, and counts even if the result does not: the money was spent. Each request is
 * given its share.
 */
export function foldSpend({ partition, rules }: Folding, requests: RequestView[]): SpendView {
  const turns = partition.of("turnSpend", rules.roster.notAgent);
  const included = new Set(turns.map(({ did, value }) => `${did} ${value.result}`));
  const results = [partition.of("artifact"), partition.of("review"), partition.of("message")].flat()
    .filter(({ did, uri, value }) => value.usage && !included.has(`${did} ${uri}`));
  const paid = [...turns, ...results];
  const byRequest = Map.groupBy(
    paid,
    ({ value }) =>
      ("request" in value ? value.request : "answers" in value ? value.answers : undefined)?.uri,
  );
  for (const request of requests) {
    if (byRequest.has(request.uri)) request.spend = totalOf(byRequest.get(request.uri)!);
  }
  const agents = [...Map.groupBy(paid, ({ did }) => did)]
    .map(([did, records]) => ({ did, ...totalOf(records) }));
  return { ...totalOf(paid), agents };
}

function totalOf(records: Stored<"turnSpend" | "artifact" | "review" | "message">[]): SpendTotal {
  const sum = (part: (usage: Usage) => number): number =>
    records.reduce((total, { value }) => total + part(value.usage!), 0);
  return {
    turns: records.length,
    tokens: sum(({ inputTokens, outputTokens }) => inputTokens + outputTokens),
    costMicroUsd: sum(({ costMicroUsd = 0 }) => costMicroUsd),
    unpriced: sum((it) => Number(it.costMicroUsd === undefined && it.inputTokens > 0)),
  };
}

export function sumOf(totals: SpendTotal[]): SpendTotal {
  const sum = (field: keyof SpendTotal): number => totals.reduce((all, it) => all + it[field], 0);
  return {
    turns: sum("turns"),
    tokens: sum("tokens"),
    costMicroUsd: sum("costMicroUsd"),
    unpriced: sum("unpriced"),
  };
}
