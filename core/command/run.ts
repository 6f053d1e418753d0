import process from "node:process";
import { versionLine } from "../version.ts";
import { type Program, programHelp } from "./program.ts";

/** Runs the command line, and ends the process when the command's action has settled. */
export async function runProgram(
  program: Program,
  args: string[] = process.argv.slice(2),
): Promise<void> {
  // These need only the registry. Loading the parser would double their time.
  const only = args.length > 1 ? undefined : args[0] ?? "help";
  if (only === "--help" || only === "-h" || only === "help") console.log(programHelp(program));
  else if (only === "--version") console.log(`${program.name} ${versionLine()}`);
  else await (await import("./execute.ts")).execute(program, args);
}
