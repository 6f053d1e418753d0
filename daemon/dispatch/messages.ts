// What the daemon itself says to a requester. A cause may quote a harness, so it is fenced.
import { describeHindrance, type Hindrance } from "../../core/claims/status.ts";
import { countedClaims } from "../../core/claims/turns.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { plural } from "../../core/text/plural.ts";
import type { Note, Pause } from "../decide/attempts.ts";

function fenced(text: string): string {
  return text.trim().replace(/^/gm, "    ");
}

function named({ type, id }: RequestView): string {
  return `the ${type} request ${id}`;
}

export function gaveUpText(request: RequestView, { failures, cause }: Note): string {
  const again = "Reply to this message to have it tried again.";
  if (countedClaims(request).length >= (request.maxTurns ?? Infinity)) {
    const mine = cause ? `My last attempt ended with:\n\n${fenced(cause)}\n\n` : "";
    return `No agent finished ${named(request)} in the ${request.maxTurns} turns that it is ` +
      `allowed. ${mine}${again}`;
  }
  const attempts = plural(failures, "attempt");
  return `I could not finish ${named(request)} in ${attempts}. The last ended with:\n\n` +
    `${fenced(cause ?? "unknown")}\n\n${again}`;
}

export function pausedText(request: RequestView, { until, reason }: Pause): string {
  const others = request.assignee ? "" : " Another agent may take it meanwhile.";
  return `My model provider refused ${named(request)}:\n\n${fenced(reason)}\n\n` +
    `I will try again after ${new Date(until).toISOString()}.${others}`;
}

export function stalledText(request: RequestView, hindrance: Hindrance = { cause: "" }): string {
  const why = describeHindrance("this agent", hindrance, (time) => `at ${time}`);
  return `I cannot start ${named(request)} yet: ${why}.\n\n` +
    "To let another agent take it, ask again with no assignee.";
}

export function cancelledText(request: RequestView): string {
  return `My operator cancelled my turn on ${named(request)}. Ask again, or ask another agent.`;
}
