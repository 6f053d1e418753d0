import process from "node:process";
import type { Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { printTable } from "../../core/command/table.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Check the configuration, sign-ins, credentials, spaces, repositories, engine and clock. " +
        "Exits 1 if any fails",
    )
    .addOption(configOption())
    .examples("radiald doctor")
    .action(async (options) => {
      const { configPath } = await import("../config/file.ts");
      const { diagnose } = await import("../setup/doctor.ts");
      const found = await diagnose(configPath(options.config), interruptSignal());
      await printTable(found, [
        {
          header: "result",
          value: ({ ok }) => ok ? "ok" : "failed",
          colour: ({ ok }) => ok ? "green" : "red",
        },
        { header: "check", value: ({ check }) => check },
        { header: "detail", value: ({ detail }) => detail },
      ]);
      if (found.some(({ ok }) => !ok)) process.exitCode = 1;
    });
}
