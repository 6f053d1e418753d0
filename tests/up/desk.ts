import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import type { Model } from "../../rig/model.ts";
import { type Files, tempDir, writeFiles } from "../../rig/temp.ts";

export const READY = "radial web";

/** A working copy with one commit and no remote. */
export async function makeCheckout(name: string, files: Files = { "a.txt": "one\n" }) {
  const root = join(realpathSync(tempDir()), name);
  writeFiles(root, files);
  await git(root, "init", "--initial-branch", "main");
  await commit(root, {});
  return root;
}

export async function commit(root: string, files: Files) {
  writeFiles(root, files);
  await git(root, "add", "--all");
  await git(root, "commit", "--message", "Change files");
  return git(root, "rev-parse", "HEAD");
}

export function credential({ key, url }: Model) {
  return { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url };
}

export async function startUp(machine: Machine, cwd: string, env: object, args: string[] = []) {
  const daemon = await machine.spawn("radiald", ["up", ...args], { cwd, env: { ...env } });
  await daemon.waitFor(READY).catch(async (error) => {
    await daemon.stop();
    throw error;
  });
  return daemon;
}

/** Asserts a refusal: the exit code, and one line on stderr alone. */
export function refused(
  { code, stdout, stderr }: { code: number; stdout: string; stderr: string },
  pattern: RegExp,
  expected = 1,
) {
  assert.match(stderr, pattern);
  assert.deepEqual([code, stdout, stderr.trimEnd().split("\n").length], [expected, "", 1], stderr);
}
