// Nothing is shown as live that is not. The turn stays in its setup command, so no model is called.
import assert from "node:assert/strict";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  openTab,
  shown,
  startWeb,
  visit,
  WAIT_MS,
} from "../../rig/browser.ts";
import { createRepository } from "../../rig/git.ts";
import { startModel } from "../../rig/model.ts";
import { startOperator } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import { foundTeam, outsider } from "./team.ts";

const SETUP = String
  .raw`for n in $(seq 2000); do printf '\033[31mtick %s\033[0m\n' $n; sleep 0.5; done`;

Deno.test("live data", async (t) => {
  await using team = await foundTeam();
  const { path: gitUrl } = await createRepository({ "README.md": "A tiny service.\n" });
  const project = await createProject(team.alice, { name: "api", gitUrl, setup: SETUP });
  const goal = await createGoal(team.alice, { project: project.uri, title: "Explain the service" });
  const bob = await outsider("bob");
  await team.grant(bob.did);
  await using model = await startModel();
  await using operator = await startOperator({
    space: team.space,
    grant: (did) => team.grant(did, "agent"),
    env: model.env,
    repos: [gitUrl],
    machine: team.machine,
    run: { pollMs: 500, limits: { day: { turns: 2 } } },
  });
  await using servers = new AsyncDisposableStack();
  let web = servers.use(await startWeb(team.machine, "--profile", "alice"));
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const log = page.getByRole("log");
  const head = page.locator(".turn-head");
  const lastTick = async () =>
    Number([...(await log.textContent()).matchAll(/tick (\d+)/g)].at(-1)[1]);
  const request = await bob.machine.ok(["request", "create", "--goal", goal.uri, "--type", "plan"]);

  await t.step("inviting a person as an agent is refused", async () => {
    await link(page, "Members").click();
    await button(page, "Invite").click();
    await field(page, "Handle or DID").fill(bob.handle);
    await page.getByRole("combobox", { name: "Kind" }).selectOption("agent");
    await button(page, "Add member").click();
    await shown(page.getByRole("alert"), "is already a person in this space");
    assert.equal(team.index.member(bob.did).kind, "human");
    await page.keyboard.press("Escape");
  });

  await t.step("a setup command shows as it runs, without its colour codes", async () => {
    await link(page, "Turns").click();
    await link(page.getByRole("region", { name: "Turns on this machine" }), "Explain").click();
    await shown(log, /tick \d/);
    assert.match(await log.textContent(), /^Starting up.*seq 2000/s);
    assert.doesNotMatch(await log.textContent(), /\[31mtick \d/);
    await inspect(page, "turn-setup");
  });

  await t.step("six more tabs on the turn all stay live", async () => {
    const tabs = [];
    while (tabs.length < 6) {
      tabs.push(await page.context().newPage());
      tabs.at(-1).setDefaultTimeout(WAIT_MS);
      await tabs.at(-1).goto(page.url());
      await shown(tabs.at(-1).getByRole("log"), /tick \d/);
    }
    await createProject(team.alice, { name: "second", gitUrl: "https://git.example/second" });
    for (const tab of tabs) await link(tab, "second").waitFor();
    for (const tab of tabs) await tab.close();
  });

  await t.step("the log goes on from where it was after radial web restarts", async () => {
    await web.child.stop();
    await shown(head, "Unknown");
    const before = await lastTick();
    web = servers.use(
      await startWeb(team.machine, "--profile", "alice", "--port", new URL(web.origin).port),
    );
    await (await openTab(page.context(), web)).close();
    await until(async () => await lastTick() > Math.max(before, 9));
    await page.getByRole("alert").waitFor({ state: "detached" });
    await button(log, "Show all").click();
    const ticks = [...(await log.textContent()).matchAll(/tick (\d+)/g)].map(([, n]) => Number(n));
    assert.deepEqual(ticks, ticks.map((_, at) => at + 1));
  });

  await t.step("a second click on Cancel does not land on Retry", async () => {
    // It clicks as Retry appears, however long cancelling takes.
    const { x, y, width, height } = await button(page, "Cancel turn").boundingBox();
    const spot = { clientX: x + width - 20, clientY: y + height / 2 };
    const clicked = page.evaluate(async ({ clientX, clientY }) => {
      const under = () => document.elementFromPoint(clientX, clientY).closest("button");
      const click = () =>
        under().dispatchEvent(
          new MouseEvent("click", { clientX, clientY, detail: 1, bubbles: true }),
        );
      click();
      for (const end = Date.now() + 60_000; under()?.textContent !== "Retry";) {
        if (Date.now() > end) return document.querySelector("main").textContent.slice(0, 400);
        await new Promise((next) => setTimeout(next, 10));
      }
      click();
      await new Promise((next) => setTimeout(next));
      return under()?.ariaBusy;
    }, spot);
    assert.equal(await clicked, "false");
    assert.equal((await operator.control.turns()).length, 1);
    await button(page, "Retry").press("Enter");
    await link(page, "#2").click();
    await shown(log, /tick \d/);
  });

  await t.step("a suspended daemon and a killed one are not called running", async () => {
    operator.daemon.kill("SIGSTOP");
    try {
      await shown(head, "Unknown");
      await link(page, "Turns").click();
      await shown(page, "Daemon not answering");
      await inspect(page, "daemon-suspended");
    } finally {
      operator.daemon.kill("SIGKILL");
    }
    await shown(page, "Daemon stopped");
    await page.getByRole("img", { name: "Running" }).waitFor({ state: "detached" });
    await link(page, "#2").click();
    await shown(head, "Interrupted");
    await shown(log, /tick \d/);
    assert.equal(await page.getByRole("button", { name: /Retry|Cancel/ }).count(), 0);
    assert.doesNotMatch(await log.textContent(), /Working/);
  });

  await t.step("with no daemon, spend by day is read by keyboard and by touch", async () => {
    await visit(page, "/turns?plot=turns");
    const plot = page.getByRole("slider", { name: "Turns by day" });
    await shown(page.locator("figcaption b"), /^2$/);
    const today = await plot.getAttribute("aria-valuetext");
    await plot.press("Home");
    await shown(page.locator(".reading"), /: 0$/);
    await plot.click({ position: { x: (await plot.boundingBox()).width - 2, y: 10 } });
    await shown(page.locator(".reading"), today);
    await inspect(page, "daemon-stopped");
  });

  await t.step("a requester on another machine is told of a spent budget and a stop", async () => {
    await operator.start();
    await using his = await startWeb(bob.machine);
    const other = await openApp(browser, his);
    await visit(other, `/goals/${shortId(goal.uri)}`);
    await shown(other.getByRole("article"), /budget of .* is spent; it starts when that resets/);
    await shown(other.locator(".facts"), "Waiting");
    await inspect(other, "goal-waiting");
    assert.match(await bob.machine.ok(["request", "show", request]), /budget of \S+ is spent/);
    await link(page, "#2").click();
    await shown(head, "It cannot be retried now");
    assert.equal(await button(page, "Retry").count(), 0);

    await operator.daemon.stop();
    await shown(other.getByRole("article"), /is stopped; it starts when its operator/);
    assert.match(await bob.machine.ok(["goal", "show", goal.uri]), /daemon of \S+ is stopped/);
  });

  assert.deepEqual(page.faults, []);
});
