import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { shortId } from "../../core/records/id.ts";
import { distDirectory } from "../../rig/dist.ts";
import { Machine } from "../../rig/machine.ts";
import { launchBrowser, openApp, startWeb } from "../../rig/browser.ts";
import { generateCorpus, storeCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";

const SMALL = 1000;
const SCRIPT_LIMIT_KB = 200;

interface Site {
  page: Page;
  /** The URL of the space. */
  base: string;
  /** The corpora share a seed, so their first goal is the same. */
  goal: string;
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const browser = stack.use(await launchBrowser());
  const open = async (records: number): Promise<Site> => {
    const corpus = generateCorpus({ records });
    const machine = new Machine({ packed: distDirectory() !== undefined });
    storeCorpus(machine.dataDir, corpus);
    const web = stack.use(await startWeb(machine));
    return {
      page: await openApp(browser, web),
      base: `${web.origin}/${shortId(corpus.space)}`,
      goal: shortId(corpus.records.find(({ kind }) => kind === "goal")!.uri),
    };
  };
  const records = quick ? 10_000 : 100_000;
  const [small, large] = [await open(SMALL), await open(records)];
  const figures = [
    figure({
      name: "web: gzipped script on first load",
      value: await scriptKb(small.page),
      baseline: SCRIPT_LIMIT_KB,
      unit: "KB",
      atMost: 1,
    }),
  ];
  const views: [string, (site: Site) => string, string][] = [
    ["the goal list", () => "/goals", ".goal-row"],
    ["a goal", ({ goal }) => `/goals/${goal}`, ".unit .markdown"],
  ];
  for (const [view, path, selector] of views) {
    const samples = await interleave({
      small: () => timeOpening(small, path(small), selector),
      large: () => timeOpening(large, path(large), selector),
    }, { runs: quick ? 3 : 20 });
    figures.push(figure({
      name: `web: open ${view} at ${records.toLocaleString("en")} records, against 1,000`,
      value: samples.large,
      baseline: samples.small,
      unit: "ms",
      atMost: 2,
    }));
  }
  return figures;
}

async function scriptKb(page: Page): Promise<number> {
  const urls = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => name)
  );
  let bytes = 0;
  for (const url of urls.filter((url) => url.endsWith(".js"))) {
    bytes += gzipSync(await (await fetch(url)).bytes()).length;
  }
  return bytes / 1000;
}

/**
 * From following a link to the content being laid out. The app is loaded beforehand, so that its
 * fixed cost does not flatter the ratio, and afresh, so that it has no answer cached.
 */
async function timeOpening({ page, base }: Site, path: string, selector: string): Promise<number> {
  await page.goto(`${base}/inbox`);
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  return await page.evaluate(([url, selector]) =>
    new Promise<number>((resolve) => {
      const link = document.body.appendChild(document.createElement("a"));
      link.href = new URL(url).pathname;
      const start = performance.now();
      new MutationObserver(() => {
        if (document.querySelector(selector)?.getBoundingClientRect()) {
          resolve(performance.now() - start);
        }
      }).observe(document.body, { childList: true, subtree: true });
      link.click();
    }), [base + path, selector]);
}
