import type { Command } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";

/** Fills in `radiald codex`. */
export function define(command: Command): void {
  command.command("login")
    .description("Sign in to ChatGPT for codex profiles, apart from your own codex session")
    .option("--device-auth", "sign in with a code, on a machine that has no browser")
    .examples("radiald codex login", "radiald codex login --device-auth")
    .action(async ({ deviceAuth = false }) => {
      const { dataDirectory } = await import("../../core/data-dir.ts");
      const { signIn } = await import("../harness/codex-login.ts");
      const directory = await signIn(dataDirectory(), { deviceAuth });
      printResult(
        { directory },
        () =>
          `The ChatGPT session is stored in ${directory}. ` +
          'Set run.codexAuth.mode to "chatgpt-session" in radial.json to use it.',
      );
    });
}
