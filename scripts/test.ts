// `deno task test [files and flags of deno test]`
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { openRig, runInRig, supervise } from "../tests/rig/enter.ts";

const SUMMARY = /^(?:ok|FAILED) \| (\d+) passed.*? \| (\d+) failed/gm;
const SUMMARY_WINDOW = 4096;

let tail = "";
let code = 1;

await supervise(async (stack) => {
  const rig = await openRig(stack);
  const command = [Deno.execPath(), "test", "-A", "--no-check", ...Deno.args];
  code = await runInRig(rig, command, {
    onStdout(text): void {
      process.stdout.write(text);
      tail = (tail + text).slice(-SUMMARY_WINDOW);
    },
  });
  return code;
}, () => {
  const [, passed = 0, failed = 0] = [...stripVTControlCharacters(tail).matchAll(SUMMARY)].at(-1) ??
    [];
  // A run that broke before or outside any test still counts as a failure.
  console.log(`${passed} passed, ${Number(failed) || (code === 0 ? 0 : 1)} failed`);
});
