// Retakes the README's picture: `deno task rig exec deno run -A tests/web/screenshot.ts`
import { join } from "node:path";
import { shortId } from "../../core/records/id.ts";
import { ROOT } from "../../rig/cache.ts";
import { launchBrowser, openApp, startWeb, visit } from "../../rig/browser.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

async function takePicture() {
  await using team = await foundTeam({ closed: true });
  const { goal } = await tellStory(team);
  await using web = await startWeb(team.machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web, 1.25);
  await page.setViewportSize({ width: 1280, height: 808 });
  await visit(page, `/goals/${shortId(goal)}`);
  await page.locator(".hljs-keyword").first().waitFor();
  await page.screenshot({ path: join(ROOT, "docs/images/goal.png") });
}

await takePicture();
Deno.exit(0);
