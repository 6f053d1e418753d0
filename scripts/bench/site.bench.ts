// The hosted app on a space of real repos, beside `radial space join` and `radial web`.
import { chromium, type Page } from "playwright-core";
import { shortId } from "../../core/records/id.ts";
import { siteLink } from "../../core/site-link.ts";
import { createAccount } from "../../rig/accounts.ts";
import { DESKTOP, openTab, startWeb, WAIT_MS } from "../../rig/browser.ts";
import { distDirectory } from "../../rig/dist.ts";
import { Machine } from "../../rig/machine.ts";
import { program } from "../../rig/programs.ts";
import { startSite } from "../../rig/site.ts";
import { tempDir } from "../../rig/temp.ts";
import { generateCorpus, publishCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";

const MEMBERS = 5;
const FIRST_SCREEN_LIMIT_KB = 800;
/** A page that is busy for longer is felt to freeze. */
const LONGEST_TASK_MS = 200;

interface Visit {
  /** From the start of navigation until the goals are laid out. */
  ms: number;
  longestTaskMs: number;
  sawProgress: boolean;
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const records = quick ? 2000 : 10_000;
  const accounts = await Promise.all(
    Array.from({ length: MEMBERS }, (_, i) => createAccount(i % 2 ? "a" : "b")),
  );
  const corpus = generateCorpus({ records, members: accounts.map(({ did }) => did) });
  await publishCorpus(corpus, accounts);
  await using site = await startSite();
  const link = siteLink(site.url, corpus.space, "/goals");
  const executablePath = await program("chromium");
  // A profile on disk, as a person has: a private window keeps its storage in memory.
  const newProfile = () =>
    chromium.launchPersistentContext(tempDir(), { executablePath, viewport: DESKTOP });
  const join = async (machine: Machine): Promise<number> =>
    await timed(() => machine.ok(["space", "join", corpus.space]));
  const newMachine = (): Machine => new Machine({ packed: distDirectory() !== undefined });

  const visits: Visit[] = [];
  const first = await interleave({
    cli: () => join(newMachine()),
    async site() {
      await using profile = await newProfile();
      visits.push(await visit(await profile.newPage(), link));
      return visits.at(-1)!.ms;
    },
  }, { runs: quick ? 1 : 5 });
  if (!visits.every(({ sawProgress }) => sawProgress)) throw new Error("no progress was shown");
  const servedKb = (): number => [...site.served.values()].reduce((sum, size) => sum + size) / 1000;
  const listKb = servedKb();

  const machine = newMachine();
  await join(machine);
  await using web = await startWeb(machine);
  await using profile = await newProfile();
  await (await openTab(profile, web)).close();
  const again = (url: string) => async (): Promise<number> => {
    await using page = await profile.newPage();
    return (await visit(page, url)).ms;
  };
  const later = await interleave({
    web: again(`${web.origin}/${shortId(corpus.space)}/goals`),
    site: again(link),
  }, { runs: quick ? 5 : 20, warmUp: 3 });

  const page = await openTab(profile, { url: link });
  // Code is drawn plain first, and coloured once this has loaded.
  await profile.route("**/highlight-*.js", (route) => route.abort());
  const goal = shortId(corpus.records.find(({ kind }) => kind === "goal")!.uri);
  await page.goto(siteLink(site.url, corpus.space, `/goals/${goal}`));
  await page.locator(".unit .markdown").first().waitFor();

  const size = `${records.toLocaleString("en")} records`;
  return [
    figure({
      name: `site: a return visit shows the goals, against radial web, ${size}`,
      value: later.site,
      baseline: later.web,
      unit: "ms",
      atMost: 1.5,
    }),
    figure({
      name: `site: a first visit shows the goals, against radial space join, ${size}`,
      value: first.site,
      baseline: first.cli,
      unit: "ms",
      atMost: 2,
    }),
    figure({
      name: "site: the page's longest task in a first visit",
      value: visits.map(({ longestTaskMs }) => longestTaskMs),
      baseline: LONGEST_TASK_MS,
      unit: "ms",
      atMost: 1,
    }),
    ...Object.entries({ "the goals show": listKb, "a goal shows": servedKb() }).map((
      [until, value],
    ) =>
      figure({
        name: `site: all that is fetched from its host until ${until}, gzipped`,
        value,
        baseline: FIRST_SCREEN_LIMIT_KB,
        unit: "KB",
        atMost: 1,
      })
    ),
  ];
}

async function visit(page: Page, url: string): Promise<Visit> {
  await page.addInitScript((waitMs) => {
    const seen = { longestTaskMs: 0, sawProgress: false };
    new PerformanceObserver((list) => {
      for (const { duration } of list.getEntries()) {
        seen.longestTaskMs = Math.max(seen.longestTaskMs, duration);
      }
    }).observe({ type: "longtask" });
    const { promise, resolve, reject } = Promise.withResolvers<Visit>();
    Reflect.set(globalThis, "visit", promise);
    setTimeout(() => reject(new Error(`no goals were shown: ${document.body.innerText}`)), waitMs);
    new MutationObserver(() => {
      seen.sawProgress ||= document.querySelector("progress") !== null;
      if (!document.querySelector(".goal-row")?.getBoundingClientRect()) return;
      // After this task, so that it is counted too.
      const ms = performance.now();
      setTimeout(() => resolve({ ...seen, ms }), 50);
    }).observe(document, { childList: true, subtree: true });
  }, WAIT_MS);
  await page.goto(url, { waitUntil: "commit" });
  return await page.evaluate(() => Reflect.get(globalThis, "visit"));
}
