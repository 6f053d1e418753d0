import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { DEFAULT_IMAGE } from "../daemon/image/build.ts";
import { openRunner } from "../daemon/runner/registry.ts";
import type { Command, Sandbox } from "../daemon/runner/runner.ts";
import { type RunnerOptions, runnerSettings } from "../daemon/runner/settings.ts";
import { output } from "./child.ts";
import { sidecarBinary } from "./sidecar.ts";
import { type Files, tempDir, writeFiles } from "./temp.ts";

const schema = z.object(runnerSettings);

export type RunSettings = z.input<typeof schema>;
export type TestRunner = Awaited<ReturnType<typeof testRunner>>;

export const TURN = { image: DEFAULT_IMAGE, purpose: "turn" } as const;
export const CHECK = { image: DEFAULT_IMAGE, purpose: "check" } as const;
export const never: AbortSignal = new AbortController().signal;

/** A runner on the rig's engine, with no warm pool unless `run` asks for one. */
export async function testRunner(
  run: RunSettings = {},
  dataDir = tempDir(),
  options: Partial<RunnerOptions> = {},
) {
  const settings = schema.parse({ ...run, sandbox: { warm: 0, ...run.sandbox } });
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const sidecar = options.sidecar ?? await sidecarBinary();
  const runner = await openRunner({ settings, dataDir, sidecar, log, ...options });
  return Object.assign(runner, { dataDir, logged, [Symbol.asyncDispose]: () => runner.close() });
}

/** Runs a shell script in a sandbox, to its end. */
export async function sh(sandbox: Sandbox, script: string, command: Partial<Command> = {}) {
  const child = sandbox.exec({ argv: ["sh", "-c", script], cwd: "/", env: {}, ...command });
  const [code, stdout, stderr] = await Promise.all([
    child.exited,
    text(child.stdout),
    text(child.stderr),
  ]);
  return { code, stdout, stderr };
}

export async function makeCheckout(runner: TestRunner, files: Files): Promise<string> {
  mkdirSync(join(runner.dataDir, "work"), { recursive: true });
  const dir = join(mkdtempSync(join(runner.dataDir, "work/")), "checkout");
  writeFiles(dir, files);
  if (runner.owner) await output(["chown", "-R", `${runner.owner.uid}:${runner.owner.gid}`, dir]);
  return dir;
}
