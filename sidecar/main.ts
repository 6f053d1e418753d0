import process from "node:process";
import { messageOf, UsageError } from "../core/errors.ts";
import { CONNECT, SUPERVISE } from "../core/sidecar/supervision.ts";
import { runCommand } from "./run.ts";

const args = process.argv.slice(2);

try {
  if (args[0] === SUPERVISE) await (await import("./supervisor/supervise.ts")).supervise();
  else if (args[0] === CONNECT) await (await import("./connect.ts")).connect(args[1], args[2]);
  else console.log(await runCommand(args));
} catch (error) {
  console.error(`radial: ${messageOf(error)}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
