// How the app is bundled, for `radial web` and for the hosted site.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildOptions, Metafile } from "esbuild";

export const APP_BUILD = {
  absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
  entryPoints: { app: "web/main.tsx", style: "web/styles/with-font.css", icon: "web/icon.svg" },
  outdir: "assets",
  entryNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy", ".wasm": "copy" },
  write: false,
  metafile: true,
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  jsx: "automatic",
  jsxImportSource: "preact",
  logLevel: "silent",
} as const satisfies BuildOptions;

/** The file that an entry point became. Its name carries a hash of its content. */
export function outputOf({ outputs }: Metafile, entry: string): string {
  return Object.keys(outputs).map((path) => basename(path))
    .find((name) => name.startsWith(`${entry}-`))!;
}
