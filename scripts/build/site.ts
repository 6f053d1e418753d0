import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { APP_BUILD, outputOf } from "../../cli/web/app-build.ts";
import { pageOf, POLICY, policyText } from "../../cli/web/page.ts";
import { RadialError } from "../../core/errors.ts";
import { serviceOrigin } from "../../core/identity/services.ts";
import { jetstreamUrl } from "../../core/pds/jetstream.ts";
import { OAUTH_SCOPE } from "../../core/pds/oauth-scope.ts";
import { requireSiteFolder } from "../../core/site-address.ts";
import { clientMetadata, METADATA_FILE } from "../../site/client-metadata.ts";
import type { SiteSettings } from "../../site/settings.ts";

export const PUBLIC_RESOLVER = "https://bsky.social";

const ROOT = APP_BUILD.absWorkingDir;
const LOOPBACK = ["http://localhost:*", "http://127.0.0.1:*"];
const UNUSED_FILE_SYSTEM =
  /if \(.*config\.disable\?\.vfs\?\.(kvvfs|opfs|\["opfs-wl"\]).*\) return;/g;

export interface SiteOptions extends Partial<Omit<SiteSettings, "scope">> {
  /** Where it will be served. */
  url: string;
  out: string;
  /** Every other page on its origin is trusted with visitors' sign-ins. */
  sharedOrigin?: boolean;
}

/** Writes the hosted app's files to `out`, in place of an earlier build's. */
export async function buildSite({ out, ...given }: SiteOptions): Promise<void> {
  const url = requireSiteFolder(given.url);
  const { hostname } = new URL(url);
  if (/\.github\.io\.?$/.test(hostname) && !given.sharedOrigin) {
    throw new RadialError(
      `every project's pages on ${hostname} could act as whoever signs in here; give the site a ` +
        "domain of its own or, if you trust them all, add --shared-origin " +
        "(for the workflow, set the repository variable RADIAL_SHARED_ORIGIN to true)",
    );
  }
  if (hostname === "localhost") {
    throw new RadialError("a PDS sends no sign-in back to localhost; use 127.0.0.1 in --url");
  }
  if (existsSync(out) && readdirSync(out).length > 0 && !existsSync(join(out, METADATA_FILE))) {
    throw new RadialError(`${out} holds something other than this site; name an empty folder`);
  }
  const settings: SiteSettings = {
    plc: given.plc && serviceOrigin(given.plc, "--plc"),
    handleResolver: serviceOrigin(given.handleResolver ?? PUBLIC_RESOLVER, "--handle-resolver"),
    jetstream: given.jetstream && jetstreamUrl(given.jetstream).href,
    backlinks: given.backlinks && serviceOrigin(given.backlinks, "--backlinks"),
    scope: OAUTH_SCOPE,
  };
  const define = { SITE_SETTINGS: JSON.stringify(settings) };
  const wasm = await build({
    ...APP_BUILD,
    entryPoints: { sqlite: "@sqlite.org/sqlite-wasm/sqlite3.wasm" },
  });
  const worker = await build({
    ...APP_BUILD,
    entryPoints: { worker: "site/worker/main.ts" },
    plugins: [inBrowser],
    define: { ...define, SITE_SQLITE: JSON.stringify(outputOf(wasm.metafile, "sqlite")) },
  });
  const page = await build({
    ...APP_BUILD,
    entryPoints: { main: "site/page/main.ts", style: "web/styles/main.css", icon: "web/icon.svg" },
    plugins: [inBrowser],
    define: { ...define, SITE_WORKER: JSON.stringify(outputOf(worker.metafile, "worker")) },
  });

  const assets = join(out, "assets");
  rmSync(assets, { recursive: true, force: true });
  mkdirSync(assets, { recursive: true });
  for (const { path, contents } of [wasm, worker, page].flatMap((it) => it.outputFiles)) {
    writeFileSync(join(assets, basename(path)), contents);
  }
  const metadata = clientMetadata(url, OAUTH_SCOPE);
  writeFileSync(join(out, METADATA_FILE), JSON.stringify(metadata, null, 2) + "\n");
  writeFileSync(join(out, "index.html"), indexOf(page.metafile, settings));
}

const inBrowser: Plugin = {
  name: "in a browser",
  setup(bundler): void {
    bundler.onResolve(
      { filter: /\/platform\.ts$/ },
      ({ path, resolveDir }) =>
        join(resolveDir, path) === join(ROOT, "core/platform.ts")
          ? { path: join(ROOT, "site/platform.ts") }
          : undefined,
    );
    // Input comes from the app's own forms, so as in a command no schema is built, and zod stays out.
    bundler.onLoad({ filter: /operations[\\/]fields\.ts$/ }, () => ({ contents: "export {};" }));
    // The worker turns these file systems off. Saying so here lets the bundler drop their code.
    bundler.onLoad({ filter: /sqlite3-bundler-friendly/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(UNUSED_FILE_SYSTEM, "return;"),
    }));
  },
};

function indexOf(metafile: Metafile, { plc, handleResolver, backlinks }: SiteSettings): string {
  // A member's PDS may be anywhere, but is reached without TLS only where the directory is too.
  const plain = [plc, handleResolver, backlinks].filter((url) => url?.startsWith("http:"));
  const { "frame-ancestors": _onlyInHeaders, ...usual } = POLICY;
  const policy = {
    ...usual,
    "connect-src": ["https:", ...plain, ...plc?.startsWith("http:") ? LOOPBACK : []].join(" "),
    "worker-src": "'self'",
    "trusted-types": "worker",
  };
  const needed = new Set(
    Object.entries(metafile.outputs)
      .filter(([, { entryPoint }]) => /^site\/page\/(main\.ts|app\.tsx)$/.test(entryPoint ?? ""))
      .map(([path]) => path),
  );
  for (const path of needed) {
    for (const { kind, path: other } of metafile.outputs[path].imports) {
      if (kind === "import-statement") needed.add(other);
    }
  }
  const head = [
    `<meta http-equiv="content-security-policy" content="${policyText(policy)}">`,
    '<meta name="referrer" content="no-referrer">',
    '<meta http-equiv="x-dns-prefetch-control" content="off">',
    ...[...needed].map((path) => `<link rel="modulepreload" href="assets/${basename(path)}">`),
  ];
  const [script, style, icon] = ["main", "style", "icon"].map((name) => outputOf(metafile, name));
  return pageOf("assets/", { script, style, icon }, head.join("\n") + "\n");
}
