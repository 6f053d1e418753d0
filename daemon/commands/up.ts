import type { Command } from "@commander-js/extra-typings";
import { shutdownSignals } from "../signals.ts";
import { configOption } from "./options.ts";

export function define(command: Command): void {
  command
    .description(
      "Put an agent to work on this git checkout, with no account and no set-up. It needs Docker " +
        "and a model credential in the environment, and runs until Ctrl-C. Run again, it resumes; " +
        "run in another checkout, it adds that one",
    )
    .option("--harness <name>", "claude, codex, pi, opencode or gemini (default: by credential)")
    .option("--model <model>", "the model, if not the harness's default")
    .addOption(configOption())
    .examples("ANTHROPIC_API_KEY=… radiald up", "radiald up --harness codex")
    .action(async (options) => {
      const signals = shutdownSignals();
      await (await import("../up/up.ts")).up(options, signals);
    });
}
