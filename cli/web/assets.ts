// For a run from source. The build replaces this module with one that holds the finished files.
import { Buffer } from "node:buffer";
import { basename, extname } from "node:path";
import { build } from "esbuild";
import { APP_BUILD, outputOf } from "./app-build.ts";
import type { WebBundle } from "./page.ts";

const MEDIA_TYPES: Record<string, string> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** The web app's files as plain JSON. */
export async function loadAssets(): Promise<WebBundle> {
  const { outputFiles, metafile } = await build(APP_BUILD);
  return {
    script: outputOf(metafile, "app"),
    style: outputOf(metafile, "style"),
    icon: outputOf(metafile, "icon"),
    files: Object.fromEntries(outputFiles.map(({ path, contents }) => [
      basename(path),
      { type: MEDIA_TYPES[extname(path)], base64: Buffer.from(contents).toString("base64") },
    ])),
  };
}
