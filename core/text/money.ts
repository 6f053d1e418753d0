/** Such as `$1.25`. A cost that would round to nothing reads `<$0.01`. */
export function dollars(microUsd: number): string {
  return microUsd > 0 && microUsd < 5000 ? "<$0.01" : `$${(microUsd / 1e6).toFixed(2)}`;
}

/** A total that does not pass for the whole if some turns had no known price. */
export function costOf(total: { turns: number; unpriced: number; costMicroUsd: number }): string {
  if (total.unpriced === total.turns) return "cost unknown";
  return (total.unpriced > 0 ? "at least " : "") + dollars(total.costMicroUsd);
}
