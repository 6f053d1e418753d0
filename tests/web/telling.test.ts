// People are told what concerns them, in words that they can read.
import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal, createGoal } from "../../core/actions/goal.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { createRequest, retractRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { tellStory } from "./story.ts";
import { foundTeam } from "./team.ts";

Deno.test("telling", async (t) => {
  await using team = await foundTeam({ closed: true });
  const { alice, index, machine } = team;
  const { api, bob, agent } = await tellStory(team);
  const file = async (title) => (await createGoal(alice, { project: api.uri, title })).uri;
  const deliver = async (who, target, type, more) =>
    postArtifact(who, {
      request: await createRequest(alice, { target, type }),
      title: "Go",
      body: "Done.",
      ...more,
    });
  await using web = await startWeb(machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const open = (goal) => visit(page, `/goals/${shortId(goal)}`);
  const gone = (name) => link(page, name).waitFor({ state: "detached" });

  await t.step(
    "a mention anywhere but in code waits until it is answered or dismissed",
    async () => {
      const asBob = (...words) => machine.ok([...words, "--profile", "bob"]);
      const closed = await file("Old business");
      const plan = await deliver(agent, closed, "plan");
      await closeGoal(alice, { goal: closed });
      const post = (body) => asBob("message", "post", "--goal", closed, "--body", body);
      await Promise.all([
        asBob(
          "goal",
          "create",
          "--project",
          "api",
          "--title",
          "Audit",
          "--body",
          "Soon.\n\nYours, @alice.",
        ),
        asBob("review", "post", plan.uri, "--verdict", "approve", "--body", "Agreed, @alice?"),
        post("First, @alice"),
        post("Second, @Alice"),
        post("Run `@alice` and\n\n```\n@alice\n```"),
      ]);
      await link(page, "Yours, @alice").click();
      await shown(page.locator(".pane-detail"), "Soon.");
      await inspect(page, "inbox-goal-mention");
      await button(page, "Dismiss").click();
      await gone("Yours, @alice");
      await link(page, "Agreed, @alice").click();
      await shown(page.getByRole("article", { name: "Plan:" }), "Agreed");
      await link(page, "First, @alice").click();
      await field(page, "Reply").fill("Seen.");
      await button(page, "Reply").click();
      await gone("First, @alice");
      const left = index.inbox(alice.actor.did).filter(({ goal }) => goal === closed);
      assert.deepEqual(left.map(({ summary }) => summary).sort(), [
        "Agreed, @alice?",
        "Second, @Alice",
      ]);
    },
  );

  await t.step("a failure shows no colour codes, and can be dismissed", async () => {
    const commit = "a".repeat(40);
    const goal = await file("Paint it");
    const artifact = await deliver(agent, goal, "implementation", { branch: "b", commit });
    const output = "\x1b[31m1 failing\x1b[0m";
    const results = [{ name: "test", command: "t", exitCode: 1, durationMs: 1, output }];
    await recordChecks(agent, { artifact, commit, results });
    await link(page, /Checks failed on.*Go$/).click();
    await shown(page, /^1 failing$/);
    const lines = await page.locator(".disclosure .muted").evaluate((word) => {
      const range = new Range();
      range.selectNodeContents(word);
      return range.getClientRects().length;
    });
    assert.equal(lines, 1, "its type is on one line");
    await button(page, "Dismiss").click();
    await gone(/Checks failed on.*Go$/);
    assert.equal(index.target(goal).goal.stage, "review");
  });

  await t.step("requests name their subject, their review and why they wait", async () => {
    const target = await file("Split the router");
    const plan = await deliver(bob, target, "plan");
    const findings = [{ severity: "error", line: 1, body: "Say how." }];
    await postReview(alice, {
      subject: plan,
      verdict: "request_changes",
      body: "Too thin.",
      findings,
    });
    await open(target);
    await shown(page.locator(".facts"), "Blocked");

    await reviseArtifact(alice, { artifact: plan, assignee: bob.actor.did });
    const revision = page.getByRole("article", { name: "Plan request" });
    for (const text of ["Too thin.", "Say how.", "waits for bob"]) await shown(revision, text);
    const review = await createRequest(alice, { type: "review", subject: plan });
    await link(page.getByRole("article", { name: "Review request" }), "plan v1: Go").waitFor();
    await retractRequest(alice, { request: review });

    const first = await createRequest(alice, { target, type: "plan" });
    await createRequest(alice, { target, type: "implementation", after: first.uri });
    const follower = page.getByRole("article", { name: "Implementation request" });
    await shown(follower, "It starts once");
    await retractRequest(alice, { request: first });
    await shown(follower, "which was retracted, so it will never start");
    await inspect(page, "waiting");
  });

  await t.step(
    "search leaves ids' insides alone, and closed goals offer their labels",
    async () => {
      const { id } = index.goals({ state: "live" })[0];
      await visit(page, `/goals?q=${id.slice(1)}`);
      await shown(page, "No goal matches");
      await page.getByRole("searchbox").fill(id);
      await shown(page, /^1 goal$/);
      await visit(page, "/goals?state=ended");
      await button(page, "Labels").click();
      await page.getByRole("checkbox", { name: "cleanup" }).waitFor();
      assert.equal(await page.getByRole("checkbox").count(), 1);
    },
  );

  await t.step("a wrong address is explained in plain words", async () => {
    await visit(page, "/turns/abc");
    await shown(page, "There is no turn at this address");
    const [, space] = new URL(page.url()).pathname.split("/");
    const headers = { authorization: `Bearer ${web.token}` };
    const init = { method: "POST", headers, body: '{"id":null}' };
    const { error } = await (await fetch(`${web.origin}/api/${space}/call/turn`, init)).json();
    assert.equal(error, '"id" must be a number; correct that and try again');
  });

  assert.deepEqual(page.faults, []);
});
