import { copyFile, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { stop } from "esbuild";
import { VERSION } from "../../core/version.ts";
import { ROOT } from "../../rig/cache.ts";
import { buildSite } from "../build/site.ts";
import { compress } from "./archive.ts";
import { thirdPartyNotices } from "./notices.ts";

/** Stands for the site's address, which whoever hosts it fills in. */
export const UNPLACED = "https://your-site.example/";

export async function makeSiteArchive(out: string): Promise<string> {
  const work = await mkdtemp(join(out, ".packing-"));
  try {
    const name = `radial-${VERSION}-site`;
    await buildSite({ url: UNPLACED, out: join(work, name) }).finally(stop);
    await copyFile(join(ROOT, "LICENSE"), join(work, name, "LICENSE"));
    await writeFile(join(work, name, "THIRD-PARTY-NOTICES"), thirdPartyNotices());
    const made = await compress(work, name);
    await rename(made, join(out, basename(made)));
    return join(out, basename(made));
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
