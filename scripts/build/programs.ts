import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { contentHash, ROOT, withLock } from "../../rig/cache.ts";
import { bundle, currentCommit, writeBundle } from "./bundle.ts";
import { BUN_VERSION, choosePacker, pack, type Packer } from "./pack.ts";
import { hostTarget, type Target, targetNamed } from "./targets.ts";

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

/** Builds the programs for one platform, and returns the binaries' paths. */
export async function buildPrograms(options: BuildOptions = {}): Promise<string[]> {
  const { target = hostTarget(), only = Object.keys(PROGRAMS) as ProgramName[], out = DIST } =
    options;
  const packer = await settlePacker(target, options.packer);
  const commit = await currentCommit();
  await mkdir(out, { recursive: true });
  return withLock(`build-${contentHash(out)}`, async () => {
    const binaries = [];
    for (const name of only) {
      const { entry, file } = PROGRAMS[name];
      const platform = platformOf(name, target);
      const directory = join(out, "bundles", file);
      const binary = join(out, file + platform.extension);
      await writeBundle(await bundle(entry, commit), directory, platform);
      await pack(directory, binary, platform, packer);
      binaries.push(binary);
    }
    await writeFile(join(out, PACKER_FILE), packer);
    return binaries;
  });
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
