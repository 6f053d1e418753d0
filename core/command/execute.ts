import process from "node:process";
import { CommanderError } from "@commander-js/extra-typings";
import { UsageError } from "../errors.ts";
import { adoptNetworkSettings } from "../network/company.ts";
import { runAfterwards } from "./afterwards.ts";
import { failureOf, mentionsJson } from "./failure.ts";
import { clearProgress, notice, printJson, printMarkedFailure, wantsJson } from "./output.ts";
import type { Program } from "./program.ts";
import { buildTree } from "./tree.ts";

/** Parses and runs one command line, then exits: an idle connection must not hold the shell. */
export async function execute(program: Program, args: string[]): Promise<never> {
  try {
    adoptNetworkSettings();
    const words = args[0] === "help" ? [...args.slice(1), "--help"] : args;
    const name = words.find((word, i) => !word.startsWith("-") && words[i - 1] !== "--data-dir");
    const root = await buildTree(program, name);
    await root.parseAsync(words, { from: "user" }).finally(runAfterwards);
    printMarkedFailure();
  } catch (error) {
    process.exitCode = report(program.name, error, args);
  }
  clearProgress();
  process.exit();
}

/** Says what went wrong in one line, and under `--json` on stdout too. Returns the exit code. */
function report(name: string, error: unknown, args: string[]): number {
  // The parser has already printed its help or version.
  const helped = error instanceof CommanderError;
  if (helped && error.exitCode === 0) return 0;
  const failure = failureOf(helped ? new UsageError("no command was given; see --help") : error);
  const advice = failure.kind === "unexpected"
    ? " (unexpected; RADIAL_DEBUG=1 shows where it happened)"
    : "";
  if (!helped) notice(`${name}: ${failure.message}${advice}`);
  if (process.env.RADIAL_DEBUG) console.error(error);
  try {
    if (wantsJson() || failure.kind === "usage" && mentionsJson(args)) {
      printJson({ error: failure });
    }
  } catch {
    // The failure may be that stdout cannot be written.
  }
  return failure.exitCode;
}
