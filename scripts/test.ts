// `deno task test [--unit] [--list] [--bundled] [--jobs N] [FILE…] [flags of deno test]`
import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { ROOT } from "../rig/cache.ts";
import { distDirectory } from "../rig/dist.ts";
import { openRig, placeOf, supervise } from "../rig/enter.ts";
import { findTestFiles, type TestFile } from "./test/files.ts";
import { openUnitPlace, type Outcome, runFile } from "./test/run-file.ts";
import { readTimes, runSideBySide, saveTimes } from "./test/schedule.ts";

/** A file spends much of its time waiting, so one more than the cores keeps them busy. */
const DEFAULT_JOBS = Math.min(availableParallelism() + 1, 8);

const command = new Command("deno task test")
  .description("Run test files side by side. Other flags go to `deno test`.")
  .argument("[files...]", "test files or folders (default: all)")
  .option("--unit", "only the files that need no service")
  .option("--list", "print each file's tier, and run nothing")
  .option("--bundled", "run radial and radiald as bundles, as the whole suite does")
  .option("--jobs <number>", "how many files run at once", Number, DEFAULT_JOBS)
  .option("--filter <text>", "only the tests whose name has this text, or matches this /pattern/")
  .allowUnknownOption()
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse();
const { unit, list, bundled, jobs, filter } = command.opts();
if (!Number.isInteger(jobs) || jobs < 1) command.error("error: --jobs takes a number from 1 up");

const isPath = (arg: string): boolean =>
  !arg.startsWith("-") && (existsSync(arg) || /\/|\.tsx?$/.test(arg));
const paths = command.args.filter(isPath);
const flags = command.args.filter((arg) => !isPath(arg));
if (filter) flags.push(`--filter=${filter}`);

/** A bundle starts several times faster than the source, and the tests start hundreds. */
async function bundlePrograms(): Promise<Record<string, string>> {
  const { bundle } = await import("./build/bundle.ts");
  const { cachedBundle } = await import("./build/cached-binary.ts");
  const { PROGRAMS } = await import("./build/programs.ts");
  const entries: Record<string, string> = {};
  for (const name of ["radial", "radiald"] as const) {
    entries[name] = await cachedBundle(await bundle(PROGRAMS[name].entry, "source"));
  }
  return { RADIAL_TEST_BUNDLES: JSON.stringify(entries) };
}

function tierOf({ path, wayToRig, alone }: TestFile): string {
  const tier = (wayToRig ? "rig" : "unit") + (alone ? ", alone" : "");
  return [tier, path, ...wayToRig ? [`imports ${wayToRig.join(" → ")}`] : []].join("\t");
}

function chooseFiles(): TestFile[] {
  const found = findTestFiles(paths.length > 0 ? paths : [join(ROOT, "tests")]);
  const refused = unit && found.find(({ path, wayToRig }) => wayToRig && paths.includes(path));
  if (refused) {
    const way = refused.wayToRig!.join(" → ");
    throw new Error(`${refused.path} is not a unit test: it imports ${way}; drop --unit`);
  }
  const files = found.filter(({ wayToRig }) => !(unit && wayToRig));
  if (files.length === 0) throw new Error(`no ${unit ? "unit " : ""}tests in ${paths.join(", ")}`);
  return files;
}

function lineOf({ path, passed, failed, seconds }: Outcome): string {
  const counts = `${passed} ok` + (failed ? `, ${failed} not` : "");
  return `${failed ? "FAIL" : "ok  "} ${seconds.toFixed(1).padStart(6)} s  ${path} (${counts})`;
}

const outcomes: Outcome[] = [];
const total = (count: "passed" | "failed"): number =>
  outcomes.reduce((sum, outcome) => sum + outcome[count], 0);
let finished = false;

await supervise(async (stack, interrupted) => {
  const files = chooseFiles();
  if (list) {
    console.log(files.map(tierOf).join("\n"));
    return 0;
  }
  const needsRig = files.some(({ wayToRig }) => wayToRig);
  const useBundles = needsRig && (bundled || paths.length === 0) && !distDirectory();
  const env = useBundles ? await bundlePrograms() : {};
  const rigPlace = needsRig ? placeOf(await openRig(stack)) : undefined;
  const unitPlace = files.every(({ wayToRig }) => wayToRig)
    ? undefined
    : await openUnitPlace(stack);

  const live = files.length === 1;
  await runSideBySide(files, { jobs, times: readTimes() }, async (file) => {
    if (interrupted.aborted) return;
    const outcome = await runFile(file, (file.wayToRig ? rigPlace : unitPlace)!, {
      flags,
      env,
      live,
    });
    outcomes.push(outcome);
    console.log(lineOf(outcome) + (outcome.failed && !live ? `\n${outcome.output}` : ""));
  });
  finished = !interrupted.aborted;

  const timed = outcomes.filter(({ path, failed }) => !failed && path.startsWith("tests"));
  if (!filter) await saveTimes(Object.fromEntries(timed.map((it) => [it.path, it.seconds])));
  if (!live) {
    console.log(`\n${outcomes.length} files in ${(performance.now() / 1000).toFixed(0)} s`);
    for (const outcome of outcomes) if (outcome.failed) console.log(lineOf(outcome));
  }
  return finished && total("failed") === 0 ? 0 : 1;
}, () => {
  // A run that broke or was interrupted still counts as a failure.
  if (!list) {
    console.log(`${total("passed")} passed, ${total("failed") || Number(!finished)} failed`);
  }
});
