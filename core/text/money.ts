/** Such as `$1.25`. A cost that would round to nothing reads `<$0.01`. */
export function dollars(microUsd: number): string {
  return microUsd > 0 && microUsd < 5000 ? "<$0.01" : `$${(microUsd / 1e6).toFixed(2)}`;
}
