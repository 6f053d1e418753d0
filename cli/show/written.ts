import { notice, onTerminal, printRef } from "../../core/command/output.ts";
import { shortId } from "../../core/records/id.ts";
import type { Ref } from "../../core/records/types.ts";

/** Prints a write's ref. A person is also told its short id, within a likely next step. */
export function printWritten(ref: Ref, nextStep: (id: string) => string): void {
  printRef(ref);
  if (onTerminal()) notice(nextStep(shortId(ref.uri)));
}
