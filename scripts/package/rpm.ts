import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { VERSION } from "../../core/version.ts";
import { output } from "../../rig/child.ts";
import { program } from "../../rig/programs.ts";
import type { PackageJob } from "./job.ts";
import { systemTree, template, writeSystemTree } from "./system.ts";

const ARCHITECTURES: Record<string, string> = { x64: "x86_64", arm64: "aarch64" };

export async function makeRpm(job: PackageJob, work: string): Promise<string> {
  const rpmbuild = await program("rpmbuild", { apt: ["rpm"] });
  const architecture = ARCHITECTURES[job.target.architecture];
  const tree = join(work, "root");
  await writeSystemTree(await systemTree(job), tree);
  const spec = join(work, "radial.spec");
  await writeFile(spec, await template("rpm/radial.spec", job));
  const macros = {
    tree,
    _topdir: work,
    _buildhost: "localhost",
    _binary_payload: job.fast ? "w1.zstdio" : "w9.zstdio",
  };
  const defines = Object.entries(macros).map(([name, value]) => `--define=${name} ${value}`);
  await output([rpmbuild, "-bb", `--target=${architecture}-linux`, ...defines, spec]);
  return join(work, "RPMS", architecture, `radial-${VERSION}-1.${architecture}.rpm`);
}
