import { spawn } from "node:child_process";
import { once } from "node:events";
import { rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { RadialError } from "../../core/errors.ts";
import { authorityBundle } from "../../core/network/trust.ts";
import { scratchDirectory } from "../remove-tree.ts";
import bootstrap from "./bootstrap.sh" with { type: "text" };
import { buildNetwork } from "./network.ts";
import provision from "./provision.sh" with { type: "text" };

/** Everything that decides what a locally made base contains. */
export const LOCAL_BASE_RECIPE: string = bootstrap + provision;

/** Makes a provisioned Debian root with the host's network and packs it into `tarball`. */
export async function makeLocalBase(
  tarball: string,
  onProgress: (line: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    throw new RadialError(
      "making the turn image without a registry needs root on Debian or Ubuntu; " +
        "run the build as root there, or give the engine access to a registry",
    );
  }
  await using work = await scratchDirectory(join(dirname(tarball), "base-"));
  await writeFile(join(work.path, "bootstrap.sh"), bootstrap);
  await writeFile(join(work.path, "provision.sh"), provision);
  const bundle = resolve(work.path, "authorities.pem");
  await writeFile(bundle, authorityBundle());
  const trust = { NODE_EXTRA_CA_CERTS: bundle, SSL_CERT_FILE: bundle, MAMBA_SSL_VERIFY: bundle };
  // In namespaces of their own, the script's mounts and children all end when it does.
  const isolation = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const child = spawn("unshare", [...isolation, "sh", "bootstrap.sh"], {
    cwd: work.path,
    env: { ...process.env, ...buildNetwork(false).buildargs, ...trust },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
    killSignal: "SIGKILL",
  });
  let lastError = "no message";
  createInterface(child.stdout).on("line", onProgress);
  createInterface(child.stderr).on("line", (line) => {
    if (line.trim()) lastError = line;
    onProgress(line);
  });
  const [code] = await once(child, "close");
  if (code !== 0) {
    throw new RadialError(
      `could not make the turn image's base on this machine (${lastError}); ` +
        "fix that, or give the engine access to a registry",
    );
  }
  await rename(join(work.path, "base.tar"), tarball);
}
