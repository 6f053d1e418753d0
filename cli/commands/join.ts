import type { Command } from "@commander-js/extra-typings";
import { withProfile } from "../options.ts";
import { relaysOption } from "../private/options.ts";

export function define(join: Command): void {
  withProfile(join)
    .argument("[ticket...]", "the ticket or its file; without this, or with -, stdin is read")
    .option("--name <name>", "what the others see you as; by default git's user.name")
    .addOption(relaysOption())
    .examples("radial join radial-ticket-2.…", "radial join --name Bob < invitation.txt")
    .action(async (words, options) => {
      // Mail wraps a long ticket, and the shell then splits it.
      const ticket = words.length > 0 ? words.join(" ") : undefined;
      await (await import("../private/tickets.ts")).join({ ...options, ticket });
    });
}
