import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { shortId } from "../../core/records/id.ts";
import {
  button,
  confirm,
  field,
  inspect,
  launchBrowser,
  openApp,
  PHONE,
  shown,
  startWeb,
  visit,
} from "../../rig/browser.ts";
import { foundTeam } from "./team.ts";

const TASKS = [
  { key: "schema", title: "Add the <b>tables</b>", body: "One migration." },
  { key: "api", title: "Serve the orders", after: ["schema"] },
  { key: "ui", title: "List the orders", after: ["schema"] },
  { key: "docs", title: "Describe it", after: ["api", "ui"] },
];

Deno.test("a reviewer edits a plan's graph, and the goal page follows its tasks", async () => {
  await using team = await foundTeam({ closed: true });
  const { alice, index } = team;
  const bot = await team.join("bot", "agent");
  const project = (await createProject(alice, { name: "shop", gitUrl: "https://a.test/shop" })).uri;
  const target = (await createGoal(alice, { project, title: "Orders" })).uri;
  const request = await createRequest(alice, { target, type: "plan" });
  await postArtifact(bot, { request, title: "Plan", body: "In four parts.", tasks: TASKS });
  await using web = await startWeb(team.machine, "--profile", "alice");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const fields = (key) => page.getByRole("group", { name: `Task ${key}`, exact: true });
  const tasks = () => index.target(target).requests.filter(({ task }) => task);

  await visit(page, `/goals/${shortId(target)}`);
  await shown(page, "Add the <b>tables</b>");
  await button(page, "Review").click();
  await page.getByRole("radio", { name: "Approve" }).check();
  await fields("schema").getByRole("checkbox", { name: "docs" }).check();
  await shown(page, /a cycle \(schema after docs after api after schema\)/);
  await fields("schema").getByRole("checkbox", { name: "docs" }).uncheck();
  await button(fields("ui"), "Remove task").click();
  await button(page, "Add task").click();
  await field(fields("task-4"), "Title").fill("Export the orders");
  await fields("task-4").getByRole("checkbox", { name: "schema" }).check();
  await page.getByRole("combobox", { name: "Start" }).selectOption("checked");
  await inspect(page, "graph-editor");
  await button(page, "Approve and start").click();

  const graph = page.getByRole("region", { name: "Tasks" });
  await graph.getByRole("link", { name: /Export the orders/ }).waitFor();
  const keyOf = ({ request }) => index.request(request).task.key;
  assert.deepEqual(
    tasks().map((
      { task, waitsOn = [], startWhen },
    ) => [task.key, startWhen, ...waitsOn.map(keyOf)]),
    [
      ["schema", "checked"],
      ["api", "checked", "schema"],
      ["docs", "checked", "api", "schema"],
      ["task-4", "checked", "schema"],
    ],
  );
  const usage = { inputTokens: 1, outputTokens: 1, costMicroUsd: 420_000 };
  await postArtifact(bot, {
    request: tasks()[0],
    title: "x",
    body: "x",
    commit: "a".repeat(40),
    usage,
  });
  await graph.getByRole("link", { name: /tables.*Awaiting review.*\$0\.42/s }).waitFor();
  await graph.scrollIntoViewIfNeeded();
  const [top, left, right, bottom] = await Promise.all(
    [/tables/, /^Serve/, /^Export/, /^Describe/]
      .map((name) => graph.getByRole("link", { name }).boundingBox()),
  );
  assert.ok(
    top.y + top.height < left.y && left.y + left.height < bottom.y,
    "rows follow the order",
  );
  assert.ok(left.y === right.y && left.x + left.width < right.x, "parallel tasks are side by side");
  await page.setViewportSize(PHONE);
  await shown(graph, "After: Serve the orders; Add the <b>tables</b>");
  const drawing = graph.getByRole("group", { name: "Graph of tasks" });
  assert.ok(await drawing.evaluate((it) => it.scrollWidth <= it.clientWidth), "a phone shows all");
  await inspect(page, "graph");

  await button(graph, "Stop all").click();
  await confirm(page, "Stop all");
  assert.deepEqual(tasks().map(({ state }) => state), [
    "done",
    "retracted",
    "retracted",
    "retracted",
  ]);
  await button(graph, "Retry").click();
  await confirm(page, "Retry");
  assert.deepEqual(tasks().slice(4).map(({ state }) => state), ["open", "waiting", "open"]);
});
