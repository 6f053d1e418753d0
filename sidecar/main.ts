import process from "node:process";
import { failureOf, mentionsJson } from "../core/command/failure.ts";
import { CONNECT, SIGN, SUPERVISE } from "../core/sidecar/supervision.ts";
import { runCommand } from "./run.ts";

const args = process.argv.slice(2);

try {
  if (args[0] === SUPERVISE) await (await import("./supervisor/supervise.ts")).supervise();
  else if (args[0] === CONNECT) await (await import("./connect.ts")).connect(args[1], args[2]);
  else if (args[0] === SIGN) console.log(await (await import("./sign.ts")).sign(args[1], args[2]));
  else console.log(await runCommand(args));
} catch (error) {
  const failure = failureOf(error);
  console.error(`radial: ${failure.message}`);
  if (mentionsJson(args)) console.log(JSON.stringify({ error: failure }));
  process.exitCode = failure.exitCode;
}
