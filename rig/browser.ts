import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import axe from "axe-core";
import {
  type Browser,
  type BrowserContext,
  chromium,
  type Locator,
  type Page,
} from "playwright-core";
import type { Child } from "./child.ts";
import type { Machine } from "./machine.ts";
import { program } from "./programs.ts";

export const WAIT_MS = 90_000;
export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 800 };

/** If set, `inspect` also saves pictures there. */
const SCREENSHOTS = process.env.RADIAL_TEST_SCREENSHOTS;

export interface Web extends AsyncDisposable {
  url: string;
  origin: string;
  token: string;
  child: Child;
}

export async function startWeb(machine: Machine, ...flags: string[]): Promise<Web> {
  const port = flags.includes("--port") ? [] : ["--port", "0"];
  const child = await machine.spawn("radial", ["web", "--no-open", ...port, ...flags]);
  const [url, origin, token] = await child.waitFor(/(http:\S+)\/#token=(\S+)(?=\n)/);
  return { url, origin, token, child, [Symbol.asyncDispose]: () => child[Symbol.asyncDispose]() };
}

export async function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: await program("chromium"), timeout: WAIT_MS });
}

/** A signed-in page. `faults` gathers its uncaught errors and the policy's refusals. */
export async function openApp(
  browser: Browser,
  web: Pick<Web, "url">,
  deviceScaleFactor = 1,
): Promise<Page & { faults: string[] }> {
  const look = { viewport: DESKTOP, reducedMotion: "reduce", deviceScaleFactor } as const;
  return openTab(await browser.newContext(look), web);
}

/** The same in a further tab, which shares storage and connections with the context's others. */
export async function openTab(
  context: BrowserContext,
  { url }: Pick<Web, "url">,
): Promise<Page & { faults: string[] }> {
  const page = await context.newPage();
  page.setDefaultTimeout(WAIT_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content Security Policy|Trusted/i.test(message.text())) faults.push(message.text());
  });
  await page.goto(url);
  await page.getByRole("navigation", { name: "Main" }).waitFor();
  return Object.assign(page, { faults });
}

/** Loads a page of the current space by its address. */
export async function visit(page: Page, path: string): Promise<void> {
  const { origin, pathname } = new URL(page.url());
  await page.goto(`${origin}/${pathname.split("/")[1]}${path}`);
}

type Within = Page | Locator;
type Text = string | RegExp;

export const button = (within: Within, name: Text) =>
  within.getByRole("button", { name, exact: true });
export const link = (within: Within, name: Text) => within.getByRole("link", { name }).first();
export const field = (within: Within, name: Text) =>
  within.getByRole("textbox", { name, exact: true });
export const shown = (within: Within, text: Text) => within.getByText(text).first().waitFor();

/** Presses a dialog's button, and waits for the dialog to go. */
export async function confirm(page: Page, name: string): Promise<void> {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Runs axe in light at a desktop's width and in dark at a phone's, where nothing may spill. */
export async function inspect(page: Page, name: string): Promise<void> {
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  if (!await page.evaluate("'axe' in window")) await page.evaluate(axe.source);
  const looks = [["light", DESKTOP, true], ["dark", DESKTOP], ["light", PHONE], [
    "dark",
    PHONE,
    true,
  ]] as const;
  for (const [colorScheme, size, audited] of looks) {
    if (!audited && !SCREENSHOTS) continue;
    const look = `${name}-${size === PHONE ? "phone" : "desktop"}-${colorScheme}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${look}.png`) });
    if (!audited) continue;
    assert.deepEqual(await page.evaluate(seriousViolations), [], look);
    assert.deepEqual(await page.evaluate(spilling), [], look);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(DESKTOP);
}

async function seriousViolations() {
  const injected: typeof axe = Reflect.get(globalThis, "axe");
  const { violations } = await injected.run({ resultTypes: ["violations"], preload: false });
  return violations.filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes: [{ html, failureSummary }] }) => `${id}: ${html} ${failureSummary}`);
}

function spilling() {
  return [...document.querySelectorAll("body, main, .bar, .scroller, .pane-detail, dialog > div")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `${box.tagName}.${box.className}`);
}
