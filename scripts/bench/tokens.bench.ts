// The input of a turn's first call that a provider could not read from its cache. The calls are the
// real Claude Code's. The cache is worked out from them by Anthropic's rule, with no time limit: a
// call reads the longest run of its leading blocks that an earlier call ended with `cache_control`.
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createRepository } from "../../rig/git.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { Desk, workingCopy } from "./desk.ts";
import { type Figure, figure } from "./figure.ts";

const BYTES_PER_TOKEN = 4;
const PLAN = "1. Change one part of the index, and test it with the fixtures.\n".repeat(80);
const SOURCE = "export const limit = 100; // The most that one page of the index holds.\n".repeat(
  300,
);

type Block = { text?: string; cache_control?: unknown };

/** Of each call, its tokens and those among them that no earlier call had cached. */
function account(bodies: string[]): { all: number; uncached: number }[] {
  const cached = new Set<string>();
  return bodies.map((body) => {
    const { tools, system, messages } = JSON.parse(body);
    const content = messages.flatMap(({ content }: { content: string | Block[] }) =>
      typeof content === "string" ? [{ type: "text", text: content }] : content
    );
    // The provider takes this one out before it looks.
    const blocks: Block[] = [...tools, ...system, ...content]
      .filter(({ text }) => !text?.startsWith("x-anthropic-billing-header"));
    const hash = createHash("sha256");
    let [all, read] = [0, 0];
    for (const { cache_control: marked, ...block } of blocks) {
      const text = JSON.stringify(Object.entries(block).sort());
      all += text.length / BYTES_PER_TOKEN;
      const prefix = hash.update(text).copy().digest("hex");
      if (cached.has(prefix)) read = all;
      if (marked) cached.add(prefix);
    }
    return { all, uncached: all - read };
  });
}

export default async function (): Promise<Figure[]> {
  const root = await workingCopy((await createRepository({ "index.ts": SOURCE })).path);
  await using model = await startModel(
    shell(() => ["cat index.ts", submit.artifact("Plan", PLAN)]),
  );
  await using desk = await new Desk(root, model.env).start();
  /** Returns the plan, and the number of the turn's first call. */
  async function run(...words: string[]): Promise<{ id: string; call: number }> {
    const call = model.calls.length;
    const { stdout } = await desk.radial("run", "--json", ...words);
    await desk.settle();
    return { id: JSON.parse(stdout).artifact.id, call };
  }
  const plans = [await run("Page the index"), await run("Shrink the index")];
  const resumed = await run("--revise", plans[0].id, "Cover the limit too");
  await desk[Symbol.asyncDispose]();
  rmSync(join(desk.machine.dataDir, "kept"), { recursive: true });
  await desk.start();
  const fresh = await run("--revise", plans[1].id, "Cover the limit too");
  const lengths = [resumed, fresh].map(({ call }) => model.calls[call].turns.length);
  if (lengths.join() !== "2,1") throw new Error(`the conversations had ${lengths} prompts`);

  const calls = account(model.calls.map(({ body }) => body));
  const row = (name: string, value: number, baseline: number): Figure =>
    figure({ name, value, baseline, unit: "tokens", atMost: 1 });
  const second = calls[plans[1].call];
  return [
    row("uncached input of a second request, against all its input", second.uncached, second.all),
    row(
      "uncached input of a resumed revision, against a fresh one",
      calls[resumed.call].uncached,
      calls[fresh.call].uncached,
    ),
  ];
}
