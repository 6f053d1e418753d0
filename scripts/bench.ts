import { readdirSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { Command, Option } from "@commander-js/extra-typings";
import { distDirectory } from "../rig/dist.ts";
import { openRig, runInRig, supervise } from "../rig/enter.ts";
import type { Figure } from "./bench/figure.ts";
import { formatTable } from "./bench/table.ts";
import { buildPrograms, DIST } from "./build/programs.ts";

const SUFFIX = ".bench.ts";
const DIRECTORY = join(import.meta.dirname!, "bench");
const NAMES = readdirSync(DIRECTORY).filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length)).sort();

const { json, quick, only = NAMES, build, packer } = new Command("deno task bench")
  .description("Measure the built programs, each figure beside its baseline from the same run.")
  .option("--json", "print one array of figures")
  .option("--quick", "use small inputs and few runs")
  .addOption(new Option("--only <names...>", "run just these").choices(NAMES))
  .addOption(new Option("--packer <name>", "as for build").choices(["deno", "bun"] as const))
  .option("--no-build", "run the programs from source, to try a benchmark out")
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse()
  .opts();

await supervise(async (stack) => {
  const env: Record<string, string> = {};
  if (build && !distDirectory()) {
    await buildPrograms({ packer });
    env.RADIAL_TEST_DIST = DIST;
  }
  const rig = await openRig(stack);
  const results = await mkdtemp(join(tmpdir(), "radial-bench-"));
  stack.defer(() => rm(results, { recursive: true }));

  const figures: Figure[] = [];
  const broken: string[] = [];
  for (const name of only) {
    console.error(`bench: running ${name}`);
    const result = join(results, name);
    const words = [join(DIRECTORY, name + SUFFIX), result, ...quick ? ["--quick"] : []];
    const command = [Deno.execPath(), "run", "-A", join(DIRECTORY, "run-one.ts"), ...words];
    const code = await runInRig(rig, command, { env, onOutput: (t) => process.stderr.write(t) });
    if (code > 128) return code;
    if (code === 0) figures.push(...JSON.parse(await readFile(result, "utf8")));
    else broken.push(name);
  }
  console.log(json ? JSON.stringify(figures, null, 2) : formatTable(figures));
  if (broken.length === 0) return 0;
  throw new Error(`no figures from ${broken.join(", ")}; the errors are above`);
});
