import type { Command } from "@commander-js/extra-typings";
import { wantsJson } from "../../core/command/output.ts";
import { shutdownSignals } from "../signals.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Take requests until stopped. The first SIGTERM or Ctrl-C lets running turns finish; " +
        "the second stops them. The log goes to stderr, as JSON lines under --json",
    )
    .addOption(configOption())
    .examples("radiald run", "radiald run --config radial.json --json")
    .action(async (options) => {
      const signals = shutdownSignals();
      const { dataDirectory } = await import("../../core/data-dir.ts");
      const { configPath, loadConfig } = await import("../config/file.ts");
      const { createLog } = await import("../log.ts");
      const configFile = configPath(options.config);
      const config = await loadConfig(configFile);
      const log = createLog(wantsJson() ? "json" : config.run.logs.format);
      const { runDaemon } = await import("../run.ts");
      await runDaemon(config, { ...signals, dataDir: dataDirectory(), configFile, log });
    });
}
