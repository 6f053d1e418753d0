import { join } from "node:path";
import { buildImage, DEFAULT_IMAGE, hasImage } from "../daemon/image/build.ts";
import { CACHE, withLock } from "./cache.ts";
import { note } from "./child.ts";
import { dockerAt } from "./docker.ts";
import type { RigEngine } from "./start.ts";

const LOG_LINES_ON_FAILURE = 20;

/** Gives the rig's engine the turn image. Call it from the machine's own network. */
export async function ensureImage(rig: RigEngine, signal?: AbortSignal): Promise<void> {
  const docker = dockerAt(rig.dockerHost);
  if (await hasImage(docker, DEFAULT_IMAGE)) return;
  note(`building ${DEFAULT_IMAGE}, which takes a few minutes the first time`);
  await withLock("image", async () => {
    if (await hasImage(docker, DEFAULT_IMAGE)) return;
    // An engine in the rig's own network can reach no registry.
    const base = rig.namespacePid ? "local" : undefined;
    const log: string[] = [];
    try {
      const options = { base, cacheDir: join(CACHE, "image"), signal };
      await buildImage(docker, options, (line) => log.push(line));
    } catch (error) {
      if (!signal?.aborted) console.error(log.slice(-LOG_LINES_ON_FAILURE).join("\n"));
      throw error;
    }
  });
}
