import { BUN_VERSION } from "../../scripts/build/pack.ts";
import { cached, contentHash, ROOT } from "../../rig/cache.ts";
import { output } from "../../rig/child.ts";
import { distDirectory } from "../../rig/dist.ts";
import { program } from "../../rig/programs.ts";
import { packageAs } from "./packages.ts";

/** lintian is slow over the runtimes, so a pass stands until more than Radial's code changes. */
export async function assertLintianPasses(deb: string): Promise<void> {
  const lintian = await program("lintian", { apt: ["lintian"] });
  const sums = (await output(["dpkg-deb", "--info", deb, "md5sums"])).split("\n");
  const recipe =
    "cat packaging/deb/* packaging/service/* scripts/package/deb.ts scripts/package/system.ts";
  const key = contentHash(
    await output([lintian, "--version"]),
    await output(["sh", "-c", recipe], { cwd: ROOT }),
    BUN_VERSION,
    ...sums.map((line) => distDirectory() ? line : line.split("  ")[1]),
  );
  await cached(`lintian/${key}`, async () => {
    const compressed = await packageAs("deb", { fast: false });
    await output([lintian, "--allow-root", "--fail-on=error", compressed]);
  });
}
