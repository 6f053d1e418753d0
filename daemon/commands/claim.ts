import type { Command } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";

export function define(command: Command): void {
  command.command("reset")
    .description(
      "Forget this daemon's failures, back-off and cancellation on a request. " +
        "The claims that it wrote stay",
    )
    .argument("<request>", "the request's URI or id")
    .examples('radiald claim reset "$REQUEST"')
    .action(async (request) => {
      const { connect } = await import("../control/connect.ts");
      await (await connect()).resetClaim(request);
      printResult({ request }, () => "The request's local state is cleared.");
    });
}
