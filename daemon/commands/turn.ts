import type { Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { positiveInteger } from "../../core/command/options.ts";
import { notice, print, printJson, printResult, wantsJson } from "../../core/command/output.ts";
import { printTable, rowsWanted } from "../../core/command/table.ts";
import type { Control, TurnView } from "../../core/control/types.ts";
import { describeRefusal } from "../../core/network/refusal.ts";
import { DEFAULT_LIMIT, type Listing, upTo } from "../../core/operations/operation.ts";
import { dollars } from "../../core/text/money.ts";

const TURN = "a turn's number, or a request's URI or id for its latest turn";

async function control(): Promise<Control> {
  return (await import("../control/connect.ts")).connect();
}

export function define(command: Command): void {
  command.command("list")
    .description("List turns, newest first")
    .option("--request <request>", "only this request's, by URI or id")
    .option("--live", "only those that have not finished")
    .option(
      "--limit <count>",
      `how many; by default ${DEFAULT_LIMIT}, or all with --json`,
      positiveInteger,
    )
    .examples("radiald turn list", "radiald turn list --live --json")
    .action(async ({ request, live, ...options }) => {
      const limit = rowsWanted(options.limit) ?? DEFAULT_LIMIT;
      const turns = await (await control()).turns({ request, live, limit: limit + 1 });
      await printTurns(upTo(limit, () => turns));
    });

  command.command("logs")
    .description("Show where a turn's start-up time went, and what its agent did")
    .argument("<turn>", TURN)
    .option("-f, --follow", "go on until the turn ends")
    .examples("radiald turn logs 12", 'radiald turn logs -f "$REQUEST"')
    .action(async (turn, { follow }) => {
      const { logText } = await import("../../core/control/log-text.ts");
      for await (const line of (await control()).log(turn, { follow, signal: interruptSignal() })) {
        if (wantsJson()) printJson(line, 0);
        else print(logText(line));
      }
    });

  command.command("checkout")
    .description("Put a turn's unpushed commits, edits and new files in a new directory")
    .argument("<turn>", TURN)
    .argument("[directory]", "where (default: turn-NUMBER)")
    .examples("radiald turn checkout 12", "radiald turn checkout 12 /tmp/work")
    .action(async (turn, directory) => {
      const made = await (await import("../control/checkout.ts")).checkOutTurn(turn, directory);
      printResult(made, () =>
        [
          `The work of turn ${made.turn} is in ${made.directory}`,
          made.status,
          made.status && made.notes && `Its notes are in ${made.notes}`,
        ].filter(Boolean).join("\n"));
    });

  command.command("cancel")
    .description("Stop a turn, release its claim, and leave its request to others")
    .argument("<turn>", TURN)
    .examples("radiald turn cancel 12")
    .action(async (turn) => {
      const view = await (await control()).cancel(turn);
      printResult(view, () => `Turn ${view.id} is cancelled.`);
    });

  command.command("retry")
    .description("Run a turn's request again now, even if it is parked or its profile is paused")
    .argument("<turn>", TURN)
    .examples("radiald turn retry 12")
    .action(async (turn) => {
      const view = await (await control()).retry(turn);
      printResult(view, () => `The request of turn ${view.id} will run again.`);
    });
}

async function printTurns(turns: Listing<TurnView>): Promise<void> {
  const { shortId } = await import("../../core/records/id.ts");
  await printTable(turns, [
    { header: "turn", value: ({ id }) => id },
    {
      header: "state",
      value: ({ state }) => state,
      colour: ({ state }) => state === "failed" ? "red" : state === "done" ? "green" : undefined,
    },
    { header: "type", value: ({ type }) => type },
    { header: "request", value: (t) => t.request.uri, display: (t) => shortId(t.request.uri) },
    { header: "profile", value: ({ profile }) => profile },
    {
      header: "started",
      value: ({ startedAt }) => startedAt,
      display: ({ startedAt }) => startedAt.slice(5, 16).replace("T", " "),
    },
    { header: "tokens", value: ({ usage }) => usage && usage.inputTokens + usage.outputTokens },
    {
      header: "cost",
      value: ({ usage }) => usage?.costMicroUsd && usage.costMicroUsd / 1e6,
      display: ({ usage }) => usage?.costMicroUsd ? dollars(usage.costMicroUsd) : undefined,
    },
    { header: "about", value: ({ cause, title }) => cause ?? title, shrink: true },
  ], "No turns yet.");
  // Only the latest turn's, since an earlier one's may have been allowed since.
  if (!wantsJson()) {
    const [latest] = turns.items;
    latest?.refused?.forEach((it) => notice(`Turn ${latest.id}: ${describeRefusal(it)}`));
  }
}
