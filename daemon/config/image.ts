import { DEFAULT_IMAGE } from "../image/build.ts";
import type { RunSettings } from "./schema.ts";

/** The image for a project's turns and checks, or with no project the one for all others. */
export function imageFor({ image, images }: RunSettings, project?: string): string {
  const own = Object.entries(images).find(([ref]) => ref.split("#")[0] === project);
  return own?.[1] ?? image ?? DEFAULT_IMAGE;
}

export function allImages(settings: RunSettings): string[] {
  return [...new Set([imageFor(settings), ...Object.values(settings.images)])];
}
