import { PassThrough } from "node:stream";
import type { Entered, Environment } from "../environment/environment.ts";
import type { TurnLog } from "./log.ts";
import type { Workplace } from "./workplace.ts";

/** Of a setup's running output. The rest of the log is the agent's. */
const MAX_STREAMED_LENGTH = 50_000;

/** Enters the environment, with its setup in the log as it runs. */
export async function enterWithLog(
  environment: Environment,
  workplace: Workplace,
  log: TurnLog,
): Promise<Entered> {
  const output = new PassThrough();
  let room = MAX_STREAMED_LENGTH;
  const followed = log.follow(output, (text) => {
    if (text.trim() && (room -= text.length + 1) > 0) log.add({ kind: "stderr", text });
  });
  const entered = await environment.enter(workplace, (command) => {
    log.add({ kind: "tool", name: "setup", input: command });
    return (text) => output.writableEnded || output.write(text);
  }).finally(() => output.end());
  await followed;
  const result = entered.setup?.result;
  if (!result) return entered;
  const failed = result.exitCode !== 0;
  const done = `The setup finished in ${(result.durationMs / 1000).toFixed(1)} s.`;
  log.add({ kind: "result", output: failed || room <= 0 ? result.output : done, failed });
  return entered;
}
