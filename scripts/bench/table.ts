import type { Figure } from "./figure.ts";

const HEADER = ["measure", "value", "p95", "baseline", "unit", "ratio", "target", "met"];
const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** The figures as an aligned Markdown table. */
export function formatTable(figures: Figure[]): string {
  const rows = figures.map(({ name, value, p95, baseline, unit, ratio, target, met }) =>
    [name, value, p95 ?? "", baseline, unit, ratio, target, met ? "yes" : "NO"]
      .map((cell) => typeof cell === "number" ? NUMBER.format(cell) : String(cell))
  );
  const widths = HEADER.map((_, i) => Math.max(...[HEADER, ...rows].map((row) => row[i].length)));
  return [HEADER, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`)
    .join("\n");
}
