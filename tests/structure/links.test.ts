import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "../../rig/cache.ts";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const tokensOf = (page) => new MarkdownIt().parse(readFileSync(join(ROOT, page), "utf8"), {});

/** Where a page's links and images point, as paths from the root with their anchors. */
function linksOf(page) {
  return tokensOf(page).flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((target) => !URL.canParse(target))
    .map((target) => target.split("#"))
    .map(([path, anchor]) => ({ path: path ? join(dirname(page), path) : page, anchor }));
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  return tokensOf(page).filter((_, i, tokens) => tokens[i - 1]?.type === "heading_open")
    .map(({ content }) => content.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

Deno.test("every link in the manual leads to a file, and to a heading if it names one", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter(({ path, anchor }) =>
        !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor))
      )
      .map(({ path, anchor = "" }) => `${page} → ${path} ${anchor}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the README lists every page of the manual", () => {
  const listed = linksOf("README.md").map(({ path }) => path);
  assert.deepEqual(PAGES.filter((page) => page.startsWith("docs/") && !listed.includes(page)), []);
});
