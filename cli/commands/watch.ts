import type { Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, onTerminal, print, printJson, wantsJson } from "../../core/command/output.ts";
import { follow } from "../../core/follow.ts";
import { targetNamed } from "../../core/operations/resolve.ts";
import { formatRef } from "../../core/records/uri.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { eventsOf, type SpaceEvent } from "../events.ts";
import { withSpace } from "../options.ts";
import { nameOf } from "../people.ts";
import { openScope } from "../scope.ts";
import { item } from "../show/layout.ts";

const CHANGES_PER_READ = 10_000;

export function define(watch: Command): void {
  withSpace(watch)
    .description("Print events as they arrive, one a line, until interrupted")
    .option("--goal <goal>", "only those of this goal")
    .option("--jetstream <url>", "also take wake-ups from this Jetstream")
    .examples("radial watch", `radial watch --json | jq 'select(.kind == "artifact")'`)
    .action(async (options) => {
      const { openBus, replica, index, warn } = await openScope(options, options.goal);
      const target = targetNamed(index, options);
      const bus = await openBus();
      const signal = interruptSignal();
      let seen = replica.seq();
      notice(`Watching ${index.space().name}. Ctrl-C stops.`);
      await follow(bus, { signal, warn, jetstream: options.jetstream }, () => {
        for (let batch; (batch = replica.changes(seen, CHANGES_PER_READ)).length > 0;) {
          seen = batch.at(-1)!.seq;
          const wanted = batch.filter((change) => !target || change.target === target);
          for (const event of eventsOf(replica, wanted)) printEvent(event);
        }
      });
    });
}

function printEvent(event: SpaceEvent): void {
  const { at, record, uri, cid, id, author, summary } = event;
  if (wantsJson()) return printJson(event, 0);
  if (onTerminal()) {
    return print(
      item(new Date(at).toTimeString().slice(0, 8), id, nameOf(author), summary).trimStart(),
    );
  }
  print(
    [cid ? formatRef({ uri, cid }) : uri, author, at, record, summary].map((cell) => safeLine(cell))
      .join("\t"),
  );
}
