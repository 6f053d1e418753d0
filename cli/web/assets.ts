import type { WebBundle } from "./page.ts";

/** The build replaces this module with one that holds the finished files. */
export async function loadAssets(): Promise<WebBundle> {
  return await (await import("../../scripts/web-bundle.ts")).bundleWebApp();
}
