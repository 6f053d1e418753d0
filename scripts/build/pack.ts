import { mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { output, run } from "../../rig/child.ts";
import { MAIN } from "./bundle.ts";
import { npmPackage } from "./npm-package.ts";
import { hostTarget, type Target } from "./targets.ts";

export const BUN_VERSION = "1.4.5";

export type Packer = "deno" | "bun";

/** Deno, unless the runtime that `deno compile` downloads for `target` is out of reach. */
export async function choosePacker(
  target: Target,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Packer> {
  const directory = await mkdtemp(join(tmpdir(), "radial-probe-"));
  try {
    await writeFile(join(directory, MAIN), "");
    const command = await denoCompile(directory, target, join(directory, "probe"));
    const { code, stderr } = await run(command, { cwd: directory, env: packerEnv(env) });
    if (code === 0) return "deno";
    if (/denort/.test(stderr)) return "bun";
    throw new Error(`deno compile failed:\n${stderr}`);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** Packs the bundle in `directory` into one executable, which replaces `file` only when whole. */
export async function pack(
  directory: string,
  file: string,
  target: Target,
  packer: Packer,
): Promise<void> {
  const staging = await mkdtemp(join(dirname(file), ".packing-"));
  try {
    const staged = join(staging, basename(file));
    const command = await (packer === "deno" ? denoCompile : bunCompile)(directory, target, staged);
    await output(command, { cwd: directory, env: packerEnv(process.env) });
    await rename(staged, file);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** DENORT_BIN would let any file pose as the runtime, and yield a binary that is not Radial. */
function packerEnv({ DENORT_BIN: _, ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, NO_COLOR: "1" };
}

/** The command that packs the bundle in `directory`, to be run there. */
export async function denoCompile(
  directory: string,
  target: Target,
  file: string,
): Promise<string[]> {
  const addons = (await readdir(directory)).filter((name) => name.endsWith(".node"));
  return [
    Deno.execPath(),
    "compile",
    "--allow-all",
    "--no-check",
    "--no-config",
    "--no-lock",
    "--node-modules-dir=none",
    `--target=${target.deno}`,
    `--output=${file}`,
    ...addons.map((name) => `--include=${name}`),
    MAIN,
  ];
}

async function bunCompile(_directory: string, target: Target, file: string): Promise<string[]> {
  return [
    await bunFor(hostTarget()),
    "build",
    "--compile",
    `--target=bun-${target.name}`,
    `--compile-executable-path=${await bunFor(target)}`,
    "--splitting",
    "--bytecode",
    "--format=esm",
    "--compile-exec-argv=--use-system-ca",
    // Otherwise the binary takes settings from whichever checkout it is run in.
    "--no-compile-autoload-dotenv",
    "--no-compile-autoload-bunfig",
    `--outfile=${file}`,
    MAIN,
  ];
}

async function bunFor(target: Target): Promise<string> {
  const directory = await npmPackage(`@oven/bun-${target.bun}`, BUN_VERSION);
  return join(directory, "bin", `bun${target.extension}`);
}
