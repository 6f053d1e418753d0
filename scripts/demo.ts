// `deno task demo [--public] [--live]`
import process from "node:process";
import { parseArgs } from "node:util";
import { detectHarness } from "../daemon/harness/registry.ts";
import { insideRig, supervise } from "../rig/enter.ts";
import { startModel } from "../rig/model.ts";
import { sidecarBinary } from "../rig/sidecar.ts";
import { chapter, say } from "./demo/narrate.ts";
import { SCRIPT } from "./demo/sample.ts";
import { setUpSolo } from "./demo/solo.ts";
import { tellStory } from "./demo/story.ts";
import { setUpTeam } from "./demo/team.ts";

const USAGE = `usage: deno task demo [--public] [--live]
  --public  use a public space on two local PDSes, with two operators
  --live    use the model credential in your environment, which costs money`;

function refuse(message: string, code: number): never {
  console.error(`demo: ${message}`);
  return Deno.exit(code);
}

function readFlags(): { public?: boolean; live?: boolean } {
  const flag = { type: "boolean" } as const;
  try {
    const { values } = parseArgs({ options: { public: flag, live: flag, help: flag } });
    if (!values.help) return values;
  } catch (error) {
    refuse(`${(error as Error).message}\n${USAGE}`, 2);
  }
  console.log(USAGE);
  return Deno.exit(0);
}

async function modelEnvironment(stack: AsyncDisposableStack): Promise<Record<string, string>> {
  if (found) {
    say(`The model is real: ${found.harness} runs with your ${found.credential}, at your cost.`);
    return Deno.env.toObject();
  }
  say("The model is scripted. The harness (Claude Code), containers, sidecar and git are real.");
  const { url, key } = stack.use(await startModel(SCRIPT));
  return { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url };
}

const flags = readFlags();
const found = flags.live ? detectHarness(process.env) : undefined;
if (flags.live && !found) {
  refuse("--live needs a model credential; export ANTHROPIC_API_KEY or another provider's key", 1);
}
if (flags.public) await insideRig(import.meta.url);

await supervise(async (stack) => {
  const env = await modelEnvironment(stack);
  chapter("Getting ready (the first run builds an image, which takes a few minutes)");
  const sidecar = { RADIAL_SIDECAR: await sidecarBinary() };
  const stage = flags.public
    ? await setUpTeam(stack, { env, harness: found?.harness })
    : await setUpSolo(stack, { ...env, ...sidecar });
  await tellStory(stage);
  await stack.disposeAsync();
  chapter("Done, and everything has been stopped");
  if (!found) say("Only the model was scripted; `deno task demo --live` uses your own.");
  stage.farewell.forEach(say);
  return 0;
});
