import type { CheckResult } from "../../core/records/types.ts";
import { withoutEscapes } from "../../core/text/terminal.ts";

const COMPLAINT = /fail|error|not ok|panic|assert|exception|[✕✖✗×]/i;
/** What differs between two runs of one failure: addresses, temporary paths, times, counts, lines. */
const INCIDENTAL = /0x[\da-f]+|\/tmp\/\S+|(?<![\w[-])\d[\d.]*(?:\s?[mµn]?s)?(?![\w\]])/gi;

/** The lines that tell of a failure, or all of them if none is recognised. */
function complaints({ output }: CheckResult): string[] {
  const lines = withoutEscapes(output).split("\n").map((line) => line.trim()).filter(Boolean);
  const telling = lines.filter((line) => COMPLAINT.test(line));
  return (telling.length > 0 ? telling : lines).map((line) => line.replace(INCIDENTAL, "#"));
}

/** Whether a check complains of nothing that it did not also complain of on the base. */
export function failsAlike(result: CheckResult, base: CheckResult | undefined): boolean {
  if (result.exitCode === 0 || result.exitCode !== base?.exitCode) return false;
  const known = Map.groupBy(complaints(base), (line) => line);
  return complaints(result).every((line) => known.get(line)?.pop() !== undefined);
}
