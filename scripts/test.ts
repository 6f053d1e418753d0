// `deno task test [--bundled] [files and flags of deno test]`
import { existsSync } from "node:fs";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { distDirectory } from "../rig/dist.ts";
import { openRig, runInRig, supervise } from "../rig/enter.ts";

const SUMMARY = /^(?:ok|FAILED) \| (\d+) passed.*? \| (\d+) failed/gm;
const SUMMARY_WINDOW = 4096;

const args = Deno.args.filter((arg) => arg !== "--bundled");
const wholeSuite = !args.some((arg) => existsSync(arg) || arg.endsWith(".ts"));
const bundled = (wholeSuite || args.length < Deno.args.length) && !distDirectory();

let tail = "";
let code = 1;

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

await supervise(async (stack) => {
  const env = bundled ? await bundlePrograms() : {};
  const command = [Deno.execPath(), "test", "-A", "--no-check", ...args];
  code = await runInRig(await openRig(stack), command, {
    env,
    onStdout(text): void {
      process.stdout.write(text);
      tail = (tail + text).slice(-SUMMARY_WINDOW);
    },
  });
  return code;
}, () => {
  const summary = [...stripVTControlCharacters(tail).matchAll(SUMMARY)].at(-1);
  const [, passed = 0, failed = 0] = summary ?? [];
  // A run that broke before or outside any test still counts as a failure.
  console.log(`${passed} passed, ${Number(failed) || (code === 0 ? 0 : 1)} failed`);
});
