import { chmod, copyFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ROOT } from "../../rig/cache.ts";
import { platformOf, type ProgramName, PROGRAMS } from "../build/programs.ts";
import { sharedFiles } from "../reference/files.ts";
import type { PackageJob } from "./job.ts";
import { thirdPartyNotices } from "./notices.ts";

/** A file to install: its contents, or an executable to copy. */
export type Entry = { contents: string | Uint8Array; mode?: number } | { program: string };

/** Files by their paths. */
export type Tree = Map<string, Entry>;

export const DOCS = "share/doc/radial";

/** radiald looks for its sidecar in `../lib/radial`. */
const FOLDERS: Record<ProgramName, string> = {
  radial: "bin",
  radiald: "bin",
  sidecar: "lib/radial",
};

export function checkoutFile(path: string): Promise<string> {
  return readFile(join(ROOT, path), "utf8");
}

/** What every package installs, relative to a prefix such as `/usr`. */
export async function prefixTree({ target, binaries }: PackageJob): Promise<Tree> {
  const tree: Tree = new Map();
  for (const name of Object.keys(PROGRAMS) as ProgramName[]) {
    const file = PROGRAMS[name].file + platformOf(name, target).extension;
    tree.set(`${FOLDERS[name]}/${file}`, { program: join(binaries, file) });
  }
  if (target.system !== "windows") {
    for (const [path, contents] of await sharedFiles()) tree.set(path, { contents });
  }
  for (const name of ["LICENSE", "CHANGELOG.md"]) {
    tree.set(`${DOCS}/${name}`, { contents: await checkoutFile(name) });
  }
  return tree.set(`${DOCS}/THIRD-PARTY-NOTICES`, { contents: await thirdPartyNotices() });
}

/** Modes are set outright, so that the builder's umask does not reach a package. */
export async function writeTree(tree: Tree, directory: string): Promise<void> {
  for (const [name, entry] of tree) {
    const path = join(directory, name);
    await mkdir(dirname(path), { recursive: true });
    if ("program" in entry) await copyFile(entry.program, path);
    else await writeFile(path, entry.contents);
    await chmod(path, "program" in entry ? 0o755 : entry.mode ?? 0o644);
  }
  await chmod(directory, 0o755);
  for (const entry of await readdir(directory, { recursive: true, withFileTypes: true })) {
    if (entry.isDirectory()) await chmod(join(entry.parentPath, entry.name), 0o755);
  }
}
