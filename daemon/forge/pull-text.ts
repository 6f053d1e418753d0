// The one place that words a pull, whichever forge it is on.
import { clip } from "../../core/text/terminal.ts";
import { withHarmlessCode } from "./bot-commands.ts";
import type { ForgeRole } from "./forge.ts";

/** Within every forge's limits on bytes and on graphemes, whatever the script. */
export const MAX_TITLE_CHARACTERS = 255;
export const MAX_SUMMARY_CHARACTERS = 60_000;

export type CodeRole = Extract<ForgeRole, { kind: "code" }>;

export function pullTitle(title: string): string {
  return clip(title, MAX_TITLE_CHARACTERS);
}

/**
 * What the daemon adds to a summary, a line each. `succeeds` is the pull that this one takes over
 * from. Tangled's driver finds that again by its place, so other lines go before it.
 */
export function pullFooter(role: CodeRole, succeeds?: string): string[] {
  return [
    role.closing,
    role.page && `Review in Radial: <${role.page}>`,
    succeeds && `Continues ${succeeds}`,
    artifactLine(role),
  ].flatMap((line) => line || []);
}

export function artifactLine({ artifactUri }: CodeRole): string {
  return `Radial artifact: ${artifactUri}`;
}

/** A line of the footer that the summary has already is not said twice. */
export function pullBody(summary: string, role: CodeRole, succeeds?: string): string {
  const footer = pullFooter(role, succeeds);
  const own = withHarmlessCode(summary).split("\n").filter((line) => !footer.includes(line.trim()))
    .join("\n");
  return [clip(own.trim(), MAX_SUMMARY_CHARACTERS), ...footer].filter(Boolean).join("\n\n");
}
