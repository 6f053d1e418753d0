import { plural } from "../text/plural.ts";
import type { Imported } from "./import.ts";

/** How an import came out. `option` is how the reader says that a file is the newer. */
export function outcomeOf(
  { created, updated, unchanged, older, undated }: Imported,
  option: string,
): string {
  return [
    `${created} created, ${updated} updated, ${unchanged} unchanged.`,
    older > 0 && `Skipped ${plural(older, "issue")} of which the space has a newer export.`,
    undated > 0 &&
    `Skipped ${plural(undated, "changed issue")}, since no Updated column with a date such as ` +
      `2026-03-01 09:30 shows which export is the newer. If it is this one, use ${option}.`,
  ].filter(Boolean).join(" ");
}
