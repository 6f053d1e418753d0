import { randomInt } from "node:crypto";
import { Command } from "@commander-js/extra-typings";
import { positiveInteger } from "../core/command/options.ts";
import { insideRig, supervise } from "../rig/enter.ts";
import { runDrill } from "./drill/drill.ts";
import { checkInvariants } from "./drill/invariants.ts";
import { makePlan } from "./drill/plan.ts";
import { keepLogs, summarise } from "./drill/report.ts";
import { startStage } from "./drill/stage.ts";

const { seed = randomInt(1, 1_000_000), requests } = new Command("deno task drill")
  .description("Work through requests on three daemons while things break, then check the result.")
  .option("--seed <n>", "decides the requests and the faults (default: random)", positiveInteger)
  .option("--requests <n>", "how many requests to file", positiveInteger, 200)
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse()
  .opts();

await insideRig(import.meta.url);
// An error in one of this process's servers must still take the daemons and the engine down.
const stray = new Promise<never>((_, reject) => {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    reject(event.reason);
  });
});
await supervise(async (stack) => {
  console.log(`Drill with --seed ${seed} --requests ${requests}`);
  const stage = await startStage(stack, (line) => console.error(line));
  try {
    await Promise.race([runDrill(stage, makePlan(seed, requests)), stray]);
    console.log(summarise(stage));
    const results = Object.entries(await checkInvariants(stage));
    for (const [name, violations] of results) {
      console.log(
        [`${violations.length > 0 ? "FAIL" : "ok  "} ${name}`, ...violations].join("\n  "),
      );
    }
    return results.some(([, violations]) => violations.length > 0) ? 1 : 0;
  } finally {
    console.log(`The daemons' logs are in ${keepLogs(stage, seed)}`);
  }
});
