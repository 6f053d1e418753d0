import type { Command } from "@commander-js/extra-typings";
import { notice, onTerminal, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { UsageError } from "../../core/errors.ts";
import { isUndecided } from "../../core/fold/attempts.ts";
import type { InboxItem } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import { limitOption, withReading } from "../options.ts";
import { perform, write } from "../perform.ts";
import { person, status, text, time } from "../show/layout.ts";

const NEXT_STEPS: Record<InboxItem["kind"], string> = {
  question: "radial message post --parent ID --body TEXT",
  review: "radial artifact show ID, then radial review post ID --verdict approve|request_changes",
  failure: "radial artifact show ID, then radial request revise ID; or radial inbox --dismiss ID",
  assigned: "radial request show ID",
  held: "radial request show ID, then ask again or radial request retract ID",
  mention: "reply with radial message post --parent ID, or radial inbox --dismiss ID",
  missed: "no agent read this steering message; say it with radial request revise",
};

export function define(inbox: Command): void {
  withReading(inbox)
    .addOption(limitOption())
    .option("--dismiss <id>", "take this mention, failure or undelivered message out of the inbox")
    .examples(
      "radial inbox",
      'radial inbox --dismiss "$ITEM"',
      "radial inbox --profile work --space Acme --json",
    )
    .action(async ({ dismiss, ...options }) => {
      if (dismiss !== undefined) {
        if (options.offline) throw new UsageError("--dismiss writes a record; leave out --offline");
        return await write("dismissItem", { ...options, item: dismiss });
      }
      const { index, me, output } = await perform("inbox", options);
      if (!index.member(me().did)) notice(`You are not a member of ${index.space().name}.`);
      await printTable(output, [
        {
          header: "id",
          value: ({ subject }) => formatRef(subject),
          display: ({ subject }) => subject.id,
          colour: () => "cyan",
        },
        status("kind", ({ kind }) => kind),
        text("in", ({ targetTitle }) => targetTitle),
        text("what", ({ summary }) => summary),
        person("from", ({ subject }) => subject.author),
        time("since", ({ subject }) => subject.createdAt),
      ], "Nothing waits on you.");
      if (!onTerminal() || wantsJson()) return;
      const steps = output.items.map(({ kind, subject }) =>
        kind === "review" && isUndecided(index.artifact(subject.uri) ?? {})
          ? "attempts: radial artifact compare ID, then radial artifact pick ID"
          : `${kind}: ${NEXT_STEPS[kind]}`
      );
      for (const step of new Set(steps)) notice(step);
    });
}
