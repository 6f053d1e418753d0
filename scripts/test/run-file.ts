import { join } from "node:path";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { ROOT } from "../../rig/cache.ts";
import { type Place, runIn } from "../../rig/enter.ts";
import { loopbackOnly } from "../../rig/loopback.ts";
import type { TestFile } from "./files.ts";

const SUMMARY = /^(?:ok|FAILED) \| (\d+) passed.*? \| (\d+) failed/gm;
/** A file that hangs is killed after this long, so that the rest are still reported. */
const FILE_LIMIT_MINUTES = 15;

export interface Outcome {
  path: string;
  passed: number;
  failed: number;
  seconds: number;
  /** All that the file printed. */
  output: string;
}

/**
 * Where unit tests run. The services' addresses lead nowhere and say why, so that no test falls
 * back on the machine's engine or the public directory. Where this user may make a network
 * namespace, loopback is all the network that they have.
 */
export async function openUnitPlace(stack: AsyncDisposableStack): Promise<Place> {
  // `fetch` refuses port 1 without connecting.
  const nowhere = "http://127.0.0.1:1/a-unit-test-has-no-rig";
  return {
    namespacePid: stack.use(await loopbackOnly())?.pid,
    env: {
      RADIAL_RIG: undefined,
      RADIAL_PLC_URL: nowhere,
      RADIAL_HANDLE_RESOLVER: nowhere,
      RADIAL_RELAYS: "disabled",
      DOCKER_HOST: "unix:///a-unit-test-has-no-rig/docker.sock",
    },
  };
}

/** Runs one file in a process, and a temporary directory, of its own. */
export async function runFile(
  { path }: TestFile,
  place: Place,
  { flags, env, live }: { flags: string[]; env: Record<string, string>; live: boolean },
): Promise<Outcome> {
  const started = performance.now();
  const signal = AbortSignal.timeout(FILE_LIMIT_MINUTES * 60_000);
  let output = "";
  const onOutput = (text: string): void => {
    output += text;
    if (live) process.stdout.write(text);
  };
  const command = [Deno.execPath(), "test", "-A", "--no-check", join(ROOT, path), ...flags];
  const code = await runIn(place, command, { env, onOutput, signal });
  const summary = [...stripVTControlCharacters(output).matchAll(SUMMARY)].at(-1);
  const [, passed = 0, failed = 0] = summary ?? [];
  if (signal.aborted) onOutput(`\nkilled after ${FILE_LIMIT_MINUTES} minutes\n`);
  else if (!summary) onOutput(`\nexited with ${code} before its tests had finished\n`);
  return {
    path,
    passed: Number(passed),
    // A file that broke before or outside any test still counts as a failure.
    failed: Number(failed) || (code === 0 && summary ? 0 : 1),
    seconds: (performance.now() - started) / 1000,
    output,
  };
}
