import type { Command } from "@commander-js/extra-typings";
import { withSpace } from "../options.ts";

export function define(mcp: Command): void {
  withSpace(mcp)
    .description("Serve the Model Context Protocol on stdin and stdout, acting as your profile")
    .option("--read-only", "offer no tool that writes")
    .examples("claude mcp add radial -- radial mcp", "radial mcp --space Acme --read-only")
    .action(async (options) => (await import("../mcp/server.ts")).serve(options));
}
