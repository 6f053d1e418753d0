// For a run from source. The build replaces this module with one that holds the finished files.
import { Buffer } from "node:buffer";
import { basename, extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { WebBundle } from "./page.ts";

const ENTRIES = { app: "web/main.tsx", style: "web/styles/main.css" };
const ICON = "web/icon.svg";

const MEDIA_TYPES: Record<string, string> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** The web app's files as plain JSON. Each name carries a hash of its content. */
export async function loadAssets(): Promise<WebBundle> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
    entryPoints: { ...ENTRIES, icon: ICON },
    outdir: "assets",
    entryNames: "[name]-[hash]",
    loader: { ".woff2": "file", ".svg": "copy" },
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    jsx: "automatic",
    jsxImportSource: "preact",
    logLevel: "silent",
  });
  const named = (prefix: string): string =>
    Object.keys(metafile.outputs).map((path) => basename(path))
      .find((name) => name.startsWith(`${prefix}-`))!;
  return {
    script: named("app"),
    style: named("style"),
    icon: named("icon"),
    files: Object.fromEntries(outputFiles.map(({ path, contents }) => [
      basename(path),
      { type: MEDIA_TYPES[extname(path)], base64: Buffer.from(contents).toString("base64") },
    ])),
  };
}
