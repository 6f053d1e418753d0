import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { stop } from "esbuild";
import type { Page } from "playwright-core";
import { buildSite, type SiteOptions } from "../scripts/build/site.ts";
import type { Account } from "./accounts.ts";
import { button, field } from "./browser.ts";
import { listen } from "./listen.ts";
import { answerSignIn } from "./oauth.ts";
import { rig } from "./state.ts";
import { tempDir } from "./temp.ts";

const FOLDER = "/radial/";
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
};

export interface Site extends AsyncDisposable {
  url: string;
  /** The gzipped size of each file that has been asked for. */
  served: Map<string, number>;
}

/** Builds the hosted app for the rig, and serves it under a sub-path as a plain static host does. */
export async function startSite(options: Partial<SiteOptions> = {}): Promise<Site> {
  const out = tempDir();
  const served = new Map<string, number>();
  const packed = new Map<string, Uint8Array>();
  const server = await listen(async (request, response) => {
    const { pathname } = new URL(request.url!, "http://host");
    const name = pathname.slice(FOLDER.length) || "index.html";
    const body = packed.get(name) ?? await readFile(join(out, name)).then(gzipSync, () => {});
    if (!body || !pathname.startsWith(FOLDER)) return void response.writeHead(404).end();
    packed.set(name, body);
    served.set(name, body.length);
    // GitHub Pages lets any file be kept for ten minutes.
    response.writeHead(200, {
      "content-type": TYPES[extname(name)],
      "content-encoding": "gzip",
      "cache-control": "max-age=600",
    }).end(body);
  });
  const url = server.url + FOLDER;
  const { plcUrl: plc, pds } = rig();
  await buildSite({ url, out, plc, handleResolver: pds.a, ...options }).finally(stop);
  return { url, served, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
}

/** From the site's open sign-in form, through the PDS's own pages, and back. */
export async function signIn(page: Page, account: Account, answer?: "deny"): Promise<void> {
  const [from, form] = [page.url(), page.getByRole("dialog", { name: "Sign in" })];
  await field(form, "Handle").fill(account.handle);
  await button(form, "Continue").click();
  await page.waitForURL(`${account.pds}/**`);
  await answerSignIn(page, account, answer);
  await page.waitForURL((url) => url.href.replace(/#\/$/, "") === from.replace(/#\/$/, ""));
}
