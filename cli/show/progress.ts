import { describeEffort } from "../../core/claims/progress.ts";
import type { ClaimView } from "../../core/fold/views.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { nameOf } from "../people.ts";
import { quoted, when } from "./layout.ts";

export function workerOf(claim: ClaimView): string {
  const effort = describeEffort(claim);
  return `${nameOf(claim.author)}, started ${when(claim.createdAt)}${effort && ` (${effort})`}`;
}

export function doingOf({ progress, renewedAt, createdAt }: ClaimView): string | undefined {
  return progress?.note && `${progress.note} (${when(renewedAt ?? createdAt)})`;
}

/** For below a request's row. */
export function progressLines(claim: ClaimView): string {
  return quoted([workerOf(claim), doingOf(claim) ?? ""].map(safeLine).join("\n"), 4);
}
