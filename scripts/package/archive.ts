import { basename, join } from "node:path";
import process from "node:process";
import { VERSION } from "../../core/version.ts";
import { output } from "../../rig/child.ts";
import { program } from "../../rig/programs.ts";
import type { PackageJob } from "./job.ts";
import { prefixTree, writeTree } from "./tree.ts";

/** What an archive unpacks to. */
export async function makeFolder(job: PackageJob, work: string): Promise<string> {
  const folder = join(work, `radial-${VERSION}-${job.target.name}`);
  await writeTree(await prefixTree(job), folder);
  return folder;
}

export async function makeArchive(job: PackageJob, work: string): Promise<string> {
  const name = basename(await makeFolder(job, work));
  const level = job.fast ? "-1" : "-6";
  return await compress(work, name, job.target.system === "windows", level);
}

/** Archives the folder `name` in `work`, beside it. */
export async function compress(
  work: string,
  name: string,
  zip = false,
  level = "-6",
): Promise<string> {
  const file = name + (zip ? ".zip" : ".tar.gz");
  const command = zip ? [await program("zip", { apt: ["zip"] }), "-qrX", level, file, name] : [
    "tar",
    `--use-compress-program=gzip -n ${level}`,
    ...process.platform === "linux" ? ["--owner=0", "--group=0"] : ["--uid=0", "--gid=0"],
    "--numeric-owner",
    "-cf",
    file,
    name,
  ];
  await output(command, { cwd: work });
  return join(work, file);
}
