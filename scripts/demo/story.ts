import type { ArtifactView } from "../../core/fold/views.ts";
import type { GraphNode } from "../../core/operations/graph.ts";
import { shortId } from "../../core/records/id.ts";
import type { Child } from "../../rig/child.ts";
import { until } from "../../rig/until.ts";
import { chapter, quote, relay, say, typed } from "./narrate.ts";
import { GOAL, LARGE_GOAL, REVIEW, TEST_COMMAND } from "./sample.ts";

/** A real model may ask before it plans. */
const MAX_REPLIES = 2;
const CHECKS_TIMEOUT_MS = 300_000;
const GRAPH_TIMEOUT_MS = 1_200_000;

/** A person with a checkout of the sample, and agents at work on its project. */
export interface Stage {
  checkout: string;
  project: string;
  /** Starts the person's `radial` in the checkout. */
  radial(args: string[]): Promise<Child>;
  /** The same for an operator's `radiald`. */
  radiald(args: string[]): Promise<Child>;
  farewell: string[];
}

export async function tellStory(stage: Stage): Promise<void> {
  chapter("The sample is in Python, which Radial installs at the version that it asks for");
  await type(stage, ["project", "env", stage.project]);

  chapter("It has a failing test");
  const shell = ["shell", stage.project, "-c", `python --version; ${TEST_COMMAND}`];
  typed(["radiald", ...shell]);
  const before = await relay(await stage.radiald(shell));
  if (!before.stderr.includes("FAIL: ")) throw new Error("the sample's test did not run and fail");
  await type(stage, ["project", "edit", stage.project, "--check", `test=${TEST_COMMAND}`]);

  chapter("A goal becomes a plan");
  const first = await commission(stage, [GOAL]);
  chapter("Changes are requested, and the second plan has seen the review");
  const second = await commission(stage, ["--revise", first, REVIEW]);
  chapter("The plan is approved and implemented");
  const implementation = await commission(stage, ["--implement", second]);

  // An agent's code runs only in a sandbox, never on the machine of whoever tries the demo.
  chapter("The daemon runs the test on the pushed branch, in a new container");
  const { branch, checks } = await until(async () => {
    const artifact = await read<ArtifactView>(stage, ["artifact", "show", implementation]);
    return artifact.checks && artifact;
  }, { what: "the checks", timeoutMs: CHECKS_TIMEOUT_MS });
  for (const { output } of checks!.results) quote(output);
  if (!checks!.passed) throw new Error(`the test still fails on ${branch}`);
  say(`The test passes on ${branch}.`);
  await splitIntoTasks(stage, branch!);
  chapter("The first implementation is checked out, to try by hand");
  await type(stage, ["artifact", "checkout", implementation]);
}

async function splitIntoTasks(stage: Stage, base: string): Promise<void> {
  chapter("A larger goal becomes a graph of tasks, and one approval starts them all");
  const plan = await commission(stage, ["--base", base, LARGE_GOAL]);
  const { goal, tasks } = await read<ArtifactView>(stage, ["artifact", "show", plan]);
  if (!tasks) return say("The model saw no need for tasks.");
  await type(stage, ["review", "post", plan, "--verdict", "approve", "--start-when", "checked"]);
  const show = ["goal", "show", shortId(goal!)];
  let shown = "";
  await until(async () => {
    const { graph } = await read<{ graph: GraphNode[] }>(stage, show);
    const now = graph.map(({ key, state }) => `${key}: ${state}`).join(", ");
    if (now !== shown) quote(shown = now);
    return graph.every(({ state }) => state === "review");
  }, { what: () => `the tasks (${shown})`, timeoutMs: GRAPH_TIMEOUT_MS });
  await type(stage, show);
}

async function read<View>(stage: Stage, args: string[]): Promise<View> {
  return JSON.parse((await (await stage.radial([...args, "--json"])).exited).stdout);
}

/** Runs `radial run`, and returns the id of the artifact that it offers to revise. */
async function commission(stage: Stage, args: string[], replies = 0): Promise<string> {
  typed(["radial", "run", ...args]);
  const { stderr } = await relay(await stage.radial(["run", ...args]));
  const [, step, id] = /^ {2}radial run --(revise|reply) (\w+)/m.exec(stderr) ?? [];
  if (step === "revise") return id;
  if (step !== "reply" || replies === MAX_REPLIES) throw new Error("the agent made no artifact");
  return await commission(stage, ["--reply", id, "Use your own judgement."], replies + 1);
}

async function type(stage: Stage, args: string[]): Promise<void> {
  typed(["radial", ...args]);
  const { code } = await relay(await stage.radial(args));
  if (code !== 0) throw new Error(`radial ${args[0]} ${args[1]} exited with ${code}`);
}
