// The standalone binaries, a real daemon and a real harness. Only the model is scripted.
import assert from "node:assert/strict";
import { createProject } from "../../core/actions/project.ts";
import { createRepository } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { quote, shell, startModel, submit } from "../../rig/model.ts";
import { startOperator } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import {
  button,
  confirm,
  field,
  inspect,
  launchBrowser,
  link,
  openApp,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { foundTeam, outsider } from "./team.ts";
import { assertInert, startTrap } from "./trap.ts";

Deno.test("the whole loop, by clicking", async (t) => {
  await using team = await foundTeam();
  await using trap = startTrap();
  const { path: gitUrl } = await createRepository({ "README.md": "A tiny service.\n" });
  await createProject(team.alice, { name: "api", gitUrl });
  await using model = await startModel();
  await using operator = await startOperator({
    space: team.space,
    grant: (did) => team.grant(did, "agent"),
    env: model.env,
    repos: [gitUrl],
    machine: team.machine,
  });
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const dialog = page.getByRole("dialog");
  const plan = page.getByRole("article", { name: "Plan:" });
  const goal = () => team.index.target(team.index.goals()[0].uri);
  const openGoal = async () => {
    await link(page, "Goals").click();
    await link(page, "Add a health check").click();
  };

  await t.step("a goal and a request lead to a turn whose log is live", async () => {
    await link(page, "Turns").click();
    await shown(page, "None yet");
    await inspect(page, "turns-idle");
    const watched = Promise.withResolvers();
    model.script = shell(async ({ step }) => {
      if (step === 1) await watched.promise;
      const hand = submit.artifact("Serve /healthz", "Answer 200 at once.");
      // The first submission may be sent back to read the steering message.
      return ["cat README.md", hand, hand];
    });
    await link(page, "Goals").click();
    await button(page, "New goal").click();
    await field(dialog, "Title").fill("Add a health check");
    await confirm(page, "Create goal");
    await button(page, "Request work").click();
    await confirm(page, "Send request");
    await shown(page.getByRole("article", { name: "Plan request" }), "Running");
    await button(page, "Steer").click();
    await field(dialog, "Send").fill("Keep it small.");
    await confirm(page, "Send");
    await shown(page.getByRole("article", { name: "Plan request" }), "Keep it small.");
    await inspect(page, "goal-working");
    await link(page, "Watch live").click();

    const log = page.getByRole("log");
    await shown(log, "cat README.md");
    await shown(log, "A tiny service.");
    await button(page, "Cancel turn").waitFor();
    await inspect(page, "turn-live");
    watched.resolve();
    await shown(log, "radial artifact submit");
    await link(page, "See the result").click();
    await shown(plan, "Answer 200 at once.");
    assert.match(await plan.textContent(), /claude.* tokens/);
    assert.ok(model.calls.at(-1).body.includes("Keep it small."));
    await openGoal();
    await shown(page, "Delivered to the agent");
  });

  await t.step("requesting changes brings v2, which is approved", async () => {
    model.script = shell(() => [submit.artifact("Serve /healthz", "Answer 200 after a ping.")]);
    await button(plan, "Review").click();
    await plan.getByRole("radio", { name: "Request changes" }).check();
    await button(plan, "Add finding").click();
    await field(plan, "Finding").fill("It must ping the database.");
    await inspect(page, "verdict");
    await button(plan, "Submit review").click();
    await shown(plan, "Answer 200 after a ping.");
    assert.match(model.calls.at(-1).prompt, /It must ping the database/);

    await link(plan, "Changes").click();
    await shown(page.locator(".lines .added"), "ping");
    await page.goBack();
    await button(plan, "Review").click();
    await plan.getByRole("radio", { name: "Approve" }).check();
    await button(plan, "Submit review").click();
    await shown(plan, /^Approved$/);
    const approvals = goal().units[0].versions.map(({ approval }) => approval);
    assert.deepEqual(approvals, ["changes_requested", "approved"]);
  });

  await t.step("a parked question is answered in the inbox, and the work goes on", async () => {
    model.script = shell(({ prompt }) => [
      prompt.includes("Use port 8081")
        ? submit.implementation("Health route", "On its own port.")
        : submit.question("Which port should it use?"),
    ]);
    await button(page, "Request work").click();
    await confirm(page, "Send request");
    await link(page, "Inbox").click();
    await link(page, "Which port should it use?").click();
    await field(page, "Answer").fill("Use port 8081.");
    await button(page, "Answer").click();
    await shown(
      page.getByRole("article", { name: "Implementation: Health route" }),
      "On its own port.",
    );
  });

  await t.step("a turn is cancelled and retried, and the spend is plotted", async () => {
    model.script = () => ({ hang: true });
    await openGoal();
    await button(page, "Ask an agent").click();
    await field(dialog, "Question").fill("Is the route public?");
    await confirm(page, "Ask");
    await link(page, "Watch live").waitFor();
    await link(page, "Turns").click();
    await shown(page.getByRole("region", { name: "Queue and claims" }), "claimed by");
    await page.locator(".bars .spent").waitFor();
    await inspect(page, "turns");
    await page.getByRole("region", { name: "Turns on this machine" }).getByRole("link").first()
      .click();
    await button(page, "Cancel turn").click();
    await button(page, "Retry").waitFor();
    await inspect(page, "turn-cancelled");
    model.script = shell(() => [submit.answer("Only inside the cluster.")]);
    await button(page, "Retry").click();
    await shown(page, "Queue and claims");
    await openGoal();
    await shown(page.getByRole("region", { name: "Thread" }), "Only inside the cluster.");
    await shown(page.getByRole("region", { name: "Thread" }), "Is the route public?");
  });

  await t.step("markup in a turn's log is shown as text", async () => {
    const steps = [{ run: `echo ${quote(trap.line("output"))}` }, { text: trap.document("said") }];
    let calls = 0;
    // It submits nothing, and any further attempt waits to be retracted.
    model.script = ({ step, prompt }) => {
      if (!prompt.includes("Say something.")) return { text: "Done." };
      return calls++ < steps.length ? steps[step] : { hang: true };
    };
    await button(page, "Ask an agent").click();
    await field(dialog, "Question").fill("Say something.");
    await confirm(page, "Ask");
    const request = goal().requests.at(-1).uri;
    const { id } = await until(async () => (await operator.control.turns({ request })).at(-1));
    await visit(page, `/turns/${id}`);
    await shown(page.locator(".event.result"), trap.line("output"));
    await shown(page.locator(".event.text"), trap.line("said"));
    await assertInert(page);
    assert.deepEqual(trap.hits, []);
    await openGoal();
    await button(page, "Retract").click();
    await confirm(page, "Retract");
  });

  await t.step("someone who holds no space can still watch the daemon", async () => {
    const env = { RADIAL_CONTROL_SOCKET: operator.control.socket };
    await using other = await startWeb(new Machine({ packed: true, env }));
    const onlooker = await openApp(browser, other);
    await link(onlooker, "Turns").click();
    await shown(
      onlooker.getByRole("region", { name: "Turns on this machine" }),
      "Add a health check",
    );
    await shown(onlooker.getByTitle("Switch space"), "Acme");
    await onlooker.close();
  });

  await t.step("a guest's comment is previewed, blessed and retracted", async () => {
    const guest = await outsider("guest");
    const text = "It also fails behind a proxy.";
    const comment = await guest.machine.ok([
      "comment",
      "post",
      "--goal",
      goal().uri,
      "--body",
      text,
    ]);
    const community = page.getByRole("region", { name: "Community" });
    await button(page, "Bless a comment").click();
    await field(dialog, "Comment URI").fill(` ${comment.split("#")[0]} `);
    await button(dialog, "Preview").click();
    await shown(dialog, guest.handle);
    await inspect(page, "bless");
    assert.deepEqual(goal().blessings, []);
    await confirm(page, "Bless");
    await shown(community, text);
    assert.deepEqual(goal().blessings.map(({ guest, body }) => [guest, body]), [[guest.did, text]]);
    assert.equal(await page.getByRole("region", { name: "Thread" }).getByText(text).count(), 0);
    await inspect(page, "community");
    await button(community, "Retract blessing").click();
    await confirm(page, "Retract blessing");
    await community.getByText(text).waitFor({ state: "detached" });
    assert.deepEqual(goal().blessings, []);
  });

  await t.step("an invited member's CLI write appears in the open page", async () => {
    const bob = await outsider("bob");
    await link(page, "Members").click();
    await button(page, "Invite").click();
    await field(dialog, "Handle or DID").fill(`@${bob.handle}`);
    await button(dialog, "Add member").click();
    await shown(dialog, `radial space join ${team.space}`);
    await confirm(page, "Done");
    await openGoal();
    await field(page, "Comment").fill("Half a thought");
    await page.evaluate("window.sameDocument = true");
    await bob.machine.ok(["message", "post", "--goal", goal().uri, "--body", "Hello from the CLI"]);
    await shown(page, "Hello from the CLI");
    await shown(page.getByRole("region", { name: "Thread" }), bob.handle);
    assert.equal(await page.evaluate("window.sameDocument"), true);
    assert.equal(await field(page, "Comment").inputValue(), "Half a thought");
  });

  assert.deepEqual(page.faults, []);
});
