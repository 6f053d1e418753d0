import process from "node:process";
import { CommanderError } from "@commander-js/extra-typings";
import { codeOf, messageOf, RadialError, UsageError } from "../errors.ts";
import { adoptNetworkSettings } from "../network/company.ts";
import { runAfterwards } from "./afterwards.ts";
import { clearProgress, notice } from "./output.ts";
import type { Program } from "./program.ts";
import { buildTree } from "./tree.ts";

const FAILED = 1;
const WRONG_USAGE = 2;

/** Parses and runs one command line, then exits: an idle connection must not hold the shell. */
export async function execute(program: Program, args: string[]): Promise<never> {
  try {
    adoptNetworkSettings();
    const words = args[0] === "help" ? [...args.slice(1), "--help"] : args;
    const name = words.find((word, i) => !word.startsWith("-") && words[i - 1] !== "--data-dir");
    const root = await buildTree(program, name);
    await root.parseAsync(words, { from: "user" }).finally(runAfterwards);
  } catch (error) {
    process.exitCode = report(program.name, error);
  }
  clearProgress();
  process.exit();
}

/** Says what went wrong in one line, and returns the exit code. */
function report(name: string, error: unknown): number {
  // The parser has already printed its help or version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
  const explained = error instanceof RadialError || codeOf(error) !== undefined;
  const advice = explained ? "" : " (unexpected; RADIAL_DEBUG=1 shows where it happened)";
  if (error instanceof Error && error.name === "AbortError") notice(`${name}: interrupted`);
  else notice(`${name}: ${messageOf(error)}${advice}`);
  if (process.env.RADIAL_DEBUG) console.error(error);
  return error instanceof UsageError ? WRONG_USAGE : FAILED;
}
