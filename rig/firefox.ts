// Debian's Firefox. Playwright needs a build of its own, which no registry has, so Puppeteer drives it.
import { type Browser, launch, type Page } from "puppeteer-core";
import { DESKTOP, WAIT_MS, type Web } from "./browser.ts";
import { program } from "./programs.ts";

export async function launchFirefox(): Promise<Browser> {
  const executablePath = await program("firefox-esr");
  return launch({ browser: "firefox", executablePath, defaultViewport: DESKTOP, timeout: WAIT_MS });
}

/** A signed-in page. `faults` gathers its uncaught errors. */
export async function openInFirefox(
  browser: Browser,
  { url }: Web,
): Promise<Page & { faults: string[] }> {
  const page = await browser.newPage();
  page.setDefaultTimeout(WAIT_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => void faults.push(String(error)));
  await page.goto(url);
  return Object.assign(page, { faults });
}
