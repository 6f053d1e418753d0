// From `radial run` to the model's first call in a large repository, just after a commit.
import process from "node:process";
import { startGitServer } from "../../rig/git.ts";
import { startModel } from "../../rig/model.ts";
import { rig } from "../../rig/state.ts";
import { commit, Desk, workingCopy } from "./desk.ts";
import { createSample, pathOf } from "./dispatch-repository.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { cold, warm } from "./first-call.ts";

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using server = await startGitServer();
  await using model = await startModel(undefined, rig().gateway);
  const { url } = await createSample(server, 30_000);
  await using desk = await new Desk(await workingCopy(url), model.env).start();
  await desk.settle();
  let version = 1000;
  const calls = await interleave({
    cold: () => cold(desk, model),
    async moved() {
      const edited = [0, 1].map((n) => [pathOf(++version * 7 + n), `// ${version}\n`]);
      const added = { [`src/new${version}.ts`]: "\n", VERSION: `${version}\n` };
      await commit(desk.root, { ...Object.fromEntries(edited), ...added });
      return await warm(desk, model);
    },
  }, { runs: quick ? 2 : 5, warmUp: 0 });
  process.stderr.write(`${await desk.steps()}\n`);
  const name = "command to first model call, 30,000 files, after the base moved";
  return [figure({ name, value: calls.moved, baseline: calls.cold, unit: "ms", atMost: 0.1 })];
}
