// `radiald run` in every respect, but that each turn runs the shell script given as its argument.
import process from "node:process";
import { dataDirectory } from "../core/data-dir.ts";
import { configPath, loadConfig } from "../daemon/config/file.ts";
import { runDaemon } from "../daemon/run.ts";
import { shutdownSignals } from "../daemon/signals.ts";
import { shellHarness } from "./model-harness.ts";

const configFile = configPath();
await runDaemon(await loadConfig(configFile), {
  ...shutdownSignals(),
  dataDir: dataDirectory(),
  configFile,
  openHarness: () => Promise.resolve(shellHarness(process.argv[2])),
});
process.exit();
