import { rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { cached } from "../../rig/cache.ts";
import { output } from "../../rig/child.ts";
import { outsideRig } from "../../rig/namespace.ts";

const NPM = process.platform === "win32" ? ["cmd", "/c", "npm"] : ["npm"];

/** The unpacked files of an npm package, which unlike an install may be for another platform. */
export async function npmPackage(name: string, version: string): Promise<string> {
  const directory = await cached(`npm/${name.replace("/", "+")}@${version}`, async (cwd) => {
    const pack = [...NPM, "pack", "--loglevel=error", `${name}@${version}`];
    const tarball = await output(outsideRig(pack), { cwd });
    await output(["tar", "-xzf", tarball], { cwd });
    await rm(join(cwd, tarball));
  });
  return join(directory, "package");
}
