import { Machine, programCommand } from "../../rig/machine.ts";
import { emptyProgram } from "../build/cached-binary.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { timeProgram } from "./program.ts";

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const machine = new Machine();
  const options = { cwd: machine.home, env: await machine.env() };
  const empty = await emptyProgram();
  const { value, baseline } = await interleave({
    value: () => timeProgram([...programCommand("radial"), "--help"], options),
    baseline: () => timeProgram([empty], options),
  }, { runs: quick ? 10 : 100, warmUp: 3 });
  return [figure({ name: "radial --help", value, baseline, unit: "ms", atMost: 1.5 })];
}
