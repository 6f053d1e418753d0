import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { contentHash, ROOT, withLock } from "../../rig/cache.ts";
import type { Programs } from "../package/smoke.ts";
import { bundle, currentCommit, writeBundle } from "./bundle.ts";
import { BUN_VERSION, choosePacker, pack, type Packer } from "./pack.ts";
import { hostTarget, type Target, targetNamed } from "./targets.ts";
import { tryOut } from "./try-out.ts";

export const PROGRAMS = {
  radial: { entry: "cli/main.ts", file: "radial" },
  radiald: { entry: "daemon/main.ts", file: "radiald" },
  sidecar: { entry: "sidecar/main.ts", file: "radial-sidecar" },
};

export type ProgramName = keyof typeof PROGRAMS;

export const DIST: string = join(ROOT, "dist");

const PACKER_FILE = "bundles/packer";

export interface BuildOptions {
  target?: Target;
  only?: ProgramName[];
  /** Default: Deno where its runtime can be had, else Bun. */
  packer?: Packer;
  /** Gets the binaries, and the bundles that they were packed from under `bundles/`. */
  out?: string;
}

/**
 * Builds the programs for one platform, and returns the binaries' paths. Those that this machine
 * can run must pass the smoke test first: until all have, `out` keeps what it had.
 */
export async function buildPrograms(options: BuildOptions = {}): Promise<string[]> {
  const { target = hostTarget(), only = Object.keys(PROGRAMS) as ProgramName[], out = DIST } =
    options;
  let packer = await settlePacker(target, options.packer);
  const commit = await currentCommit();
  await mkdir(join(out, "bundles"), { recursive: true });
  return withLock(`build-${contentHash(out)}`, async () => {
    await using stack = new AsyncDisposableStack();
    const staging = join(out, ".untried");
    stack.defer(() => rm(staging, { recursive: true, force: true }));
    const parts = [...new Set(only)].map((name): Part => {
      const platform = platformOf(name, target);
      const { file } = PROGRAMS[name];
      return { name, platform, bundle: join("bundles", file), binary: file + platform.extension };
    });
    for (const { name, platform, bundle: directory } of parts) {
      const made = await bundle(PROGRAMS[name].entry, commit);
      await writeBundle(made, join(staging, directory), platform);
    }

    let fault = await packAndTry(parts, staging, packer);
    if (fault && packer === "deno" && !options.packer) {
      console.error(`What deno compile made does not work, so Bun packs instead:\n${fault}`);
      fault = await packAndTry(parts, staging, packer = "bun");
    }
    if (fault) throw new Error(`what ${packer} packed does not work, and was discarded:\n${fault}`);

    for (const { bundle, binary } of parts) {
      await rm(join(out, bundle), { recursive: true, force: true });
      for (const path of [bundle, binary]) await rename(join(staging, path), join(out, path));
    }
    await writeFile(join(out, PACKER_FILE), packer);
    return parts.map(({ binary }) => join(out, binary));
  });
}

/** One program of a build. Its paths are relative to the build's directory. */
interface Part {
  name: ProgramName;
  platform: Target;
  bundle: string;
  binary: string;
}

/** Packs each part in `root`, runs those made for this machine, and returns what went wrong. */
async function packAndTry(
  parts: Part[],
  root: string,
  packer: Packer,
): Promise<string | undefined> {
  const runnable: Programs = {};
  for (const { name, platform, bundle, binary } of parts) {
    await pack(join(root, bundle), join(root, binary), platform, packer);
    if (platform === hostTarget()) runnable[name] = [join(root, binary)];
    else console.error(`${binary} is for ${platform.name}, so it cannot be tried here.`);
  }
  return tryOut(runnable);
}

/** The sidecar runs in a container, so it is a Linux program on every target. */
export function platformOf(name: ProgramName, target: Target): Target {
  return name === "sidecar" ? targetNamed(target.sidecar) : target;
}

/** What packed the binaries that a build left in `directory`. */
export async function packerOf(directory: string): Promise<Packer> {
  return await readFile(join(directory, PACKER_FILE), "utf8") as Packer;
}

async function settlePacker(target: Target, wanted?: Packer): Promise<Packer> {
  if (wanted === "bun") return wanted;
  const packer = await choosePacker(target);
  if (packer === "deno") return packer;
  const cause = `Deno's runtime for ${target.name} could not be downloaded`;
  if (wanted) {
    throw new Error(`${cause}; allow that download, or drop --packer deno to pack with Bun`);
  }
  console.error(`${cause}, so the bundles are packed with Bun ${BUN_VERSION}.`);
  return packer;
}
