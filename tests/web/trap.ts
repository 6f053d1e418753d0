import assert from "node:assert/strict";
import type { Page } from "playwright-core";

/** A server that nothing should call, and texts that would call it if they were taken as markup. */
export function startTrap() {
  const hits: Record<string, string>[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ headers }) => {
    hits.push(Object.fromEntries(headers));
    return new Response("Another site", { headers: { "content-type": "text/html" } });
  });
  const url = `http://127.0.0.1:${server.addr.port}/`;
  const line = (name: string) => `<img src=//127.0.0.1:${server.addr.port} onerror=ran=1>'${name}'`;
  const document = (name: string) =>
    [
      line(name),
      `<script>ran=1</script><iframe src="${url}"></iframe><style>@import "${url}";</style>`,
      `![remote picture](${url}) ![](data:image/png;base64,AAAA) ![own](/api/home)`,
      `[a](javascript:ran=1) [b](JaVa&#83;cript:ran=1) [c](data:text/html,x) [d](/api/home) [e](//x)`,
      `\`\`\`html"><b\n${line("fence")}\n\`\`\``,
      `\`\`\`html\n${line("code")}\n\`\`\``,
    ].join("\n\n");
  return { url, hits, line, document, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** Nothing ran, and the page holds no element or link that could load or run anything. */
export async function assertInert(page: Page): Promise<void> {
  const live = "body :is(script, iframe, style, object, embed, link, img, [onerror])";
  const links = "a:not([href^='/']):not([href^='http://']), .markdown a[href^='/']";
  const found = await page.locator(`${live}, ${links}`).evaluateAll((all) =>
    all.map((it) => it.outerHTML)
  );
  assert.deepEqual(found, [], page.url());
  assert.equal(await page.evaluate("window.ran"), undefined);
}
