import type { Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { markFailed } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Prove that a turn can run: start a sandbox, fetch, try the right to push, and make one " +
        "model call for each profile. A running daemon does this itself. Exits 1 if anything fails",
    )
    .addOption(configOption())
    .examples("radiald doctor")
    .action(async (options) => {
      const { doctor } = await import("../doctor/doctor.ts");
      const found = await doctor(options.config, interruptSignal());
      await printTable(found, [
        {
          header: "result",
          value: ({ ok, warning }) => warning ? "warning" : ok ? "ok" : "failed",
          colour: ({ ok, warning }) => warning ? "yellow" : ok ? "green" : "red",
        },
        { header: "check", value: ({ check }) => check },
        { header: "detail", value: ({ detail }) => detail },
      ]);
      const failed = found.filter(({ ok }) => !ok).map(({ check, detail }) =>
        `${check}: ${detail}`
      );
      if (failed.length > 0) markFailed(failed.join("; "));
    });
}
