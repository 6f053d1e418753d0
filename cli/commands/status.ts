import type { Command } from "@commander-js/extra-typings";
import { positiveInteger } from "../../core/command/options.ts";
import type { Listing } from "../../core/operations/operation.ts";
import type { Delayed } from "../../core/operations/read/status.ts";
import { clip } from "../../core/text/terminal.ts";
import { withReading } from "../options.ts";
import { show } from "../perform.ts";
import { item, page, quoted, section, when } from "../show/layout.ts";
import { progressLines } from "../show/progress.ts";

const TITLE_LENGTH = 48;
const SUMMARY_LENGTH = 96;

export function define(status: Command): void {
  withReading(status)
    .option("-L, --limit <count>", "list at most this many of each kind, not 5", positiveInteger)
    .examples("radial status", "radial status --json | jq '.stuck.items[].delay.text'")
    .action((options) =>
      show("status", options, (_, { running, inbox, stuck, queued }) =>
        page(
          part("Running", running, (it) => `${row(it)}\n${progressLines(it.claim)}`),
          part("Waiting on you", inbox, ({ kind, subject, targetTitle, summary }) =>
            `${row({ id: subject.id, type: kind, targetTitle }, when(subject.createdAt))}\n` +
            quoted(clip(summary, SUMMARY_LENGTH), 4)),
          part("Stuck", stuck, delayedRow),
          part("Queued", queued, delayedRow),
        ) || "Nothing runs, waits on you or is stuck.")
    );
}

function part<T>(title: string, { items, more }: Listing<T>, line: (item: T) => string): string {
  return section(title, [...items.map(line), ...more ? [item("and more; raise --limit")] : []]);
}

function row(work: Pick<Delayed, "id" | "type" | "targetTitle">, ...cells: string[]): string {
  return item(work.id, work.type, clip(work.targetTitle, TITLE_LENGTH), ...cells);
}

function delayedRow(work: Delayed): string {
  return `${row(work, when(work.since))}\n${quoted(work.delay.text, 4)}`;
}
