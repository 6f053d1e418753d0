import { notice } from "../../core/command/output.ts";
import { allImages } from "../config/image.ts";
import type { RunSettings } from "../config/schema.ts";
import { buildImage, DEFAULT_IMAGE, hasImage } from "../image/build.ts";
import { guardImageOf } from "../runner/docker/confinement.ts";
import { findEngine } from "../runner/docker/engine.ts";

/** Builds Radial's own image if turns or their guard need it. Throws if no engine answers. */
export async function ensureImage(settings: RunSettings, signal: AbortSignal): Promise<void> {
  if (settings.runner !== "docker") return;
  const { docker } = await findEngine({ signal });
  const needed = [...allImages(settings), guardImageOf(settings)].includes(DEFAULT_IMAGE);
  if (!needed || await hasImage(docker, DEFAULT_IMAGE)) return;
  notice("Building the image that agents run in. This takes a few minutes, and happens once.");
  await buildImage(docker, { signal }, (line) => notice(`  ${line}`));
}
