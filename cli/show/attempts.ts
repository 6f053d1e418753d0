import { describeDiffstat } from "../../core/change/wording.ts";
import { notice, onTerminal, printJson, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { fixUpNotes } from "../../core/fold/fix-ups.ts";
import { checksState, mergeState } from "../../core/fold/standing.ts";
import type { Attempt } from "../../core/fold/views.ts";
import type { OutputFrom } from "../../core/operations/operation.ts";
import type { compareAttempts } from "../../core/operations/read/attempts.ts";
import { costOf } from "../../core/text/money.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { filesSection } from "./change.ts";
import { status, text } from "./layout.ts";

type Comparison = OutputFrom<typeof compareAttempts>;

export function describeAttempt({ attempt }: { attempt?: Attempt }): string | undefined {
  const outcome = { picked: " (picked)", lost: " (not picked)", none: "" };
  return attempt &&
    `attempt ${attempt.number} of ${attempt.of}${outcome[attempt.outcome ?? "none"]}`;
}

/** One row for each attempt. A person is also shown the files that each changes. */
export async function printAttempts(comparison: Comparison): Promise<void> {
  if (wantsJson()) return printJson(comparison);
  const { attempts } = comparison;
  await printTable(attempts, [
    { header: "attempt", value: ({ number }) => number },
    { header: "id", value: ({ artifact, request }) => (artifact ?? request).id },
    status("state", ({ outcome, request }) => outcome ?? request.state),
    text("model", ({ artifact, choice }) => artifact?.model ?? choice),
    status("checks", ({ artifact }) => artifact && checksState(artifact) || ""),
    status("ci", ({ artifact }) => artifact?.pull?.ci ?? ""),
    status("merge", ({ artifact }) => artifact && mergeState(artifact) || ""),
    text("changes", ({ artifact }) => artifact?.diffstat && describeDiffstat(artifact.diffstat)),
    text("cost", ({ spend }) => spend.turns > 0 ? costOf(spend) : undefined),
    text("title", ({ artifact }) => artifact?.title),
  ]);
  if (!onTerminal()) return;
  for (const { number, artifact, delay, choice } of attempts) {
    const name = safeLine(`Attempt ${number}${choice && ` (${choice})`}`);
    const lines = delay ? [`  waits: ${safeLine(delay.text)}`] : [];
    if (artifact?.commit) lines.push(...filesSection(artifact).split("\n").slice(1));
    lines.push(...artifact ? fixUpNotes(artifact).map((note) => `  ${note}`) : []);
    if (lines.length > 0) ["", name, ...lines].forEach((line) => notice(line));
  }
}
