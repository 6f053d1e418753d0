import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Target } from "../build/targets.ts";
import { makeArchive, makeFolder } from "./archive.ts";
import { makeDeb } from "./deb.ts";
import type { PackageJob } from "./job.ts";
import { makeRpm } from "./rpm.ts";

const FORMATS = { archive: makeArchive, deb: makeDeb, rpm: makeRpm, folder: makeFolder };

export type FormatName = keyof typeof FORMATS;

export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];
const LINUX_ONLY: FormatName[] = ["deb", "rpm"];

/** Those of the wanted formats that `target` has. */
export function formatsFor(
  target: Target,
  wanted: FormatName[] = ["archive", ...LINUX_ONLY],
): FormatName[] {
  const formats = wanted.filter((name) => target.system === "linux" || !LINUX_ONLY.includes(name));
  if (formats.length > 0) return formats;
  throw new Error(`${target.name} has no ${wanted.join(" or ")}; name a Linux --target`);
}

/** Returns the packages' paths. Each appears in `job.out` only once it is whole. */
export async function makePackages(job: PackageJob, formats: FormatName[]): Promise<string[]> {
  await mkdir(job.out, { recursive: true });
  const files = [];
  for (const format of formats) {
    const work = await mkdtemp(join(job.out, ".packing-"));
    try {
      const made = await FORMATS[format](job, work);
      const file = join(job.out, basename(made));
      await rm(file, { recursive: true, force: true });
      await rename(made, file);
      files.push(file);
    } finally {
      await rm(work, { recursive: true, force: true });
    }
  }
  return files;
}
