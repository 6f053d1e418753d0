import type { Command } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";

export function define(command: Command): void {
  command
    .description("Show what the daemon is running, and why each other open request waits")
    .examples("radiald status", "radiald status --json")
    .action(async () => {
      const { ControlClient } = await import("../../core/control/client.ts");
      const { dataDirectory } = await import("../../core/data-dir.ts");
      const { statusText } = await import("../control/text.ts");
      const status = await new ControlClient(dataDirectory()).status();
      printResult(status, () => statusText(status));
    });
}
