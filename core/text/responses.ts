import { UsageError } from "../errors.ts";
import type { Response } from "../records/types.ts";

/** Reads the values of `--addressed` and `--declined`: a comment's id, then perhaps a note. */
export function parseResponses(
  given: Partial<Record<Response["outcome"], string[]>>,
): Response[] | undefined {
  const responses = (["addressed", "declined"] as const).flatMap((outcome) =>
    (given[outcome] ?? []).map((text): Response => {
      const [, id, rest] = /^([^\s:]*)[\s:]*(.*)$/s.exec(text.trim())!;
      if (outcome === "addressed" || rest !== "") {
        return { comment: id.toLowerCase(), outcome, note: rest || undefined };
      }
      throw new UsageError(`--declined needs a reason; give one, as in --declined "${id}: why"`);
    })
  );
  return responses.length > 0 ? responses : undefined;
}
