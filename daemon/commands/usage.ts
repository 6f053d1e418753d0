import { type Command, Option } from "@commander-js/extra-typings";
import { positiveInteger } from "../../core/command/options.ts";
import { printTable } from "../../core/command/table.ts";
import { UsageError } from "../../core/errors.ts";
import { dollars } from "../../core/text/money.ts";

export function define(command: Command): void {
  command
    .description("Show turns, tokens and cost by day (UTC), profile, requester and space")
    .option("--days <count>", "how many days, today included", positiveInteger, 7)
    .addOption(
      new Option("--by <what>", "goal: every operator's ended turns on each goal, for all time")
        .choices(["day", "goal"] as const).default("day" as const),
    )
    .examples("radiald usage", "radiald usage --days 30 --json", "radiald usage --by goal")
    .action(async ({ days, by }) => {
      if (by === "goal") {
        if (command.getOptionValueSource("days") === "cli") {
          throw new UsageError("a goal's total is for all time; leave --days out");
        }
        return await (await import("./usage-by-goal.ts")).printUsageByGoal();
      }
      const { namer } = await import("../../core/identity/naming.ts");
      const { heldSpaces } = await import("../../core/names.ts");
      const { shortId } = await import("../../core/records/id.ts");
      const { connect } = await import("../control/connect.ts");
      const workspace = (await import("../setup/workspace.ts")).commandWorkspace();
      const nameOf = namer(workspace);
      const spaces = new Map((await heldSpaces(workspace)).map(({ uri, name }) => [uri, name]));
      await printTable(await (await connect()).usage(days), [
        { header: "day", value: (row) => row.day },
        { header: "profile", value: (row) => row.profile },
        {
          header: "requester",
          value: (row) => row.requester,
          display: (row) => nameOf(row.requester),
        },
        {
          header: "space",
          value: (row) => row.space,
          display: (row) => spaces.get(row.space) ?? shortId(row.space),
        },
        { header: "turns", value: (row) => row.turns },
        { header: "tokens", value: (row) => row.tokens },
        {
          header: "cost",
          value: (row) => row.costMicroUsd / 1e6,
          display: (row) => dollars(row.costMicroUsd),
        },
      ], "No turns in that time.");
    });
}
