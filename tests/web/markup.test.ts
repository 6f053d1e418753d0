import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { draftAgent } from "../../core/actions/agent.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { blessComment, draftGuestComment } from "../../core/actions/comment.ts";
import { createGoal, labelGoal } from "../../core/actions/goal.ts";
import { createImage } from "../../core/actions/image.ts";
import { postMessage } from "../../core/actions/message.ts";
import { recordChecks, recordPull } from "../../core/actions/observation.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { createType } from "../../core/actions/type.ts";
import { saveView } from "../../core/actions/view.ts";
import { draft, now, write } from "../../core/actions/write.ts";
import { fetchRecord } from "../../core/pds/records.ts";
import { writePublic } from "../../core/pds/write.ts";
import { shortId } from "../../core/records/id.ts";
import { logIn } from "../pds/team.ts";
import { createAccount } from "../../rig/accounts.ts";
import {
  button,
  field,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { assertInert, startTrap } from "./trap.ts";
import { foundTeam } from "./team.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

Deno.test("markup in every text field is shown as text, and loads nothing", async (t) => {
  await using trap = startTrap();
  const { line, document } = trap;
  await using team = await foundTeam({ name: line("space") });
  const { alice, space, workspace } = team;
  const agent = await team.join("agent", "agent");
  await write(
    agent,
    draftAgent("bot", { harness: "<b>harness</b>", artifactTypes: ["<b>takes</b>"] }),
  );
  await createType(alice, {
    name: "memo",
    scope: "project",
    lifecycle: "living",
    description: line("type"),
    instructions: line("how"),
  });
  const check = { name: line("check"), command: line("command") };
  const project = await createProject(alice, {
    name: line("project"),
    gitUrl: "https://git.example/a",
    setup: line("setup"),
    checks: [check],
  });
  await write(
    alice,
    draft("editProject", { space, project: project.uri, gitUrl: line("url"), createdAt: now() }),
  );
  const { uri: goal } = await createGoal(alice, {
    project: project.uri,
    title: line("title"),
    body: document("goal"),
  });
  await labelGoal(alice, { goal, set: [line("label")] });
  await saveView(alice, { name: line("view"), labels: [line("label")] });

  const request = await createRequest(alice, {
    target: goal,
    type: "implementation",
    body: document("brief"),
  });
  const first = await postArtifact(agent, { request, title: "v1", body: document("old") });
  // An action refuses these links, but a member's own client could write them.
  const commit = "a".repeat(40);
  const second = await write(
    agent,
    draft("artifact", {
      space,
      goal,
      request: await reviseArtifact(alice, { artifact: first, body: document("brief") }),
      prev: first,
      type: "implementation",
      title: line("artifact"),
      body: document("body"),
      model: line("model"),
      branch: line("branch"),
      commit,
      pr: "javascript:window.ran=1",
      createdAt: now(),
    }),
  );
  await recordChecks(agent, {
    artifact: second,
    commit,
    results: [{ ...check, exitCode: 1, durationMs: 1, output: line("output") }],
  });
  await recordPull(agent, { artifact: second, state: "open", ci: "failed", ciDetail: line("ci") });
  const findings = [{ severity: "error", path: line("path"), body: document("finding") }];
  await postReview(agent, {
    subject: second,
    verdict: "request_changes",
    body: document("review"),
    findings,
  });
  const asked = await createRequest(alice, {
    target: goal,
    type: "plan",
    body: document("request"),
  });
  await postMessage(agent, { re: asked, body: document("question") });
  await postMessage(agent, {
    target: project.uri,
    body: document("message"),
    mentions: [alice.actor.did],
  });
  const guest = await logIn(workspace, await createAccount("b", "guest"), "guest");
  const [comment] = await writePublic(workspace, guest, [
    draftGuestComment({ space, goal, body: document("guest") }),
  ]);
  await blessComment(alice, { goal, comment: await fetchRecord(workspace, comment.uri) });

  await using web = await startWeb(team.machine);
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const goalPage = `/goals/${shortId(goal)}`;
  const pages = {
    "/inbox": ["space", "project", "view", "title", "message"],
    "/goals": ["title", "label"],
    "/goals?layout=board": ["title", "label"],
    [goalPage]:
      "title goal label request question artifact model branch brief body check command output ci review path finding guest"
        .split(" "),
    [`/review/${shortId(second.uri)}?from=${shortId(first.uri)}`]: ["old", "body"],
    [`/projects/${shortId(project.uri)}`]: ["type", "url"],
    [`/projects/${shortId(project.uri)}?tab=thread`]: ["message"],
    "/members": ["type"],
  };

  await t.step("on each page", async () => {
    for (const [path, fields] of Object.entries(pages)) {
      await visit(page, path);
      for (const name of fields) {
        await page.getByText(line(name)).first().waitFor({ state: "attached" });
      }
      await assertInert(page);
    }
    await shown(page, "<b>harness</b>");
    await shown(page, "<b>takes</b>");
    await visit(page, `/projects/${shortId(project.uri)}?tab=settings`);
    assert.equal(await field(page, "Setup command").inputValue(), line("setup"));
    await page.keyboard.press("Control+k");
    await page.getByRole("option", { name: line("title") }).waitFor();
    await assertInert(page);
  });

  await t.step("in the address, in a preview and in an error", async () => {
    await visit(page, `/goals?label=${encodeURIComponent(line("query"))}`);
    await shown(page, line("query"));
    await assertInert(page);
    await visit(page, goalPage);
    await field(page, "Comment").fill(document("typed"));
    await button(page.getByRole("form", { name: "Comment" }), "Preview").click();
    await shown(page.locator(".editor .markdown"), line("typed"));
    await link(page, "Members").click();
    await button(page, "Invite").click();
    await field(page, "Handle or DID").fill("<b>nobody</b>");
    await button(page, "Add member").click();
    await shown(page.getByRole("alert"), "<b>nobody</b>");
    await assertInert(page);
  });

  await t.step("a picture shows only if it is a member's image record, and a raster", async () => {
    const svg = Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg"><script>ran=1</script></svg>`);
    const blob = await alice.bus.putBlob(alice.actor, svg, "image/png");
    const disguised = await createImage(alice, { blob, alt: "" });
    await visit(page, `/projects/${shortId(project.uri)}?tab=thread`);
    await field(page, "Comment").fill(`![disguised](${disguised.uri}) ![no image](${goal})\n`);
    await page.locator("input[type=file]").setInputFiles({
      name: "pixel.png",
      mimeType: "image/png",
      buffer: PIXEL,
    });
    await button(page, "Comment").click();
    await page.getByRole("img", { name: "pixel" }).evaluate((image) => image.decode());
    await shown(page, "disguised (unavailable)");
    await shown(page, "no image (unavailable)");
    assert.equal(await page.locator("img").count(), 1);
  });

  assert.deepEqual(trap.hits, []);
  assert.deepEqual(page.faults, []);

  await t.step("the policy would stop markup that did reach the page", async () => {
    await assert.rejects(
      page.evaluate(() => void (globalThis.document.body.innerHTML = "<b>")),
      /TrustedHTML/,
    );
    const loaded = await page.evaluate(
      (src) => Object.assign(new Image(), { src }).decode().then(() => "loaded", () => "refused"),
      trap.url,
    );
    assert.deepEqual([loaded, trap.hits], ["refused", []]);
  });

  await t.step("a link that is followed carries no token, cookie or Referer", async () => {
    await visit(page, goalPage);
    const [opened] = await Promise.all([
      page.context().waitForEvent("page"),
      link(page, "remote picture").click(),
    ]);
    await opened.waitForLoadState();
    const { referer, cookie, authorization } = trap.hits[0];
    assert.deepEqual([referer, cookie, authorization], [undefined, undefined, undefined]);
    assert.deepEqual(await opened.evaluate("[window.opener, localStorage.length]"), [null, 0]);
  });
});
