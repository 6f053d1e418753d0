import type { Command } from "@commander-js/extra-typings";
import { spaceCommand, withProfile } from "../options.ts";
import { relaysOption } from "../private/options.ts";

export function define(ticket: Command): void {
  spaceCommand(ticket, "mint", "Make a ticket, with which a member's new machine finds the space")
    .addOption(relaysOption())
    .examples("radial ticket mint --space Skunkworks")
    .action(async (options) => (await import("../private/tickets.ts")).mint(options));

  withProfile(ticket.command("accept").description("The same as `radial join`"))
    .option("--ticket <ticket>", "the ticket or its file; without this, or with -, stdin is read")
    .option("--no-sync", "do not contact any peer yet")
    .addOption(relaysOption())
    .examples(
      "radial ticket accept --ticket radial-ticket-1.…",
      "radial ticket accept < ticket.txt",
    )
    .action(async (options) => (await import("../private/tickets.ts")).join(options));
}
