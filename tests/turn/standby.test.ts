// What is kept ready changes how soon a turn starts, and nothing else. The harness is Claude Code.
import assert from "node:assert/strict";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { editProject } from "../../core/actions/project.ts";
import { runChecks } from "../../daemon/turn/checks.ts";
import { Standbys } from "../../daemon/turn/standbys.ts";
import { git } from "../../rig/git.ts";
import { provideHarness } from "../../rig/harnesses.ts";
import { shell, startModel, submit, submitFor } from "../../rig/model.ts";
import { never } from "../../rig/runner.ts";
import { until } from "../../rig/until.ts";
import { wayOut } from "../../rig/upstream.ts";
import { open } from "../harness/site.ts";
import { openWorkshop } from "./workshop.ts";

const READY = /The harness was running already/;
const STANDBY = /timing standby \d/;
const FILES = { "CLAUDE.md": "Say apple.\n", "a.txt": "one\n", ".gitignore": "node_modules\n" };
const manifest = (version) => JSON.stringify({ dependencies: { "is-number": version } });

Deno.test("a standby", async (t) => {
  const env = { DOCKER_HOST: process.env.DOCKER_HOST, ...wayOut() };
  await using shop = await openWorkshop(FILES, {}, { env });
  await using model = await startModel();
  const harness = await open("claude", model.env);
  const { space, repository, environments, runner } = shop.place;
  await provideHarness(runner.dataDir, "claude");
  const standbys = new Standbys(environments, assert.fail);
  await using _closing = { [Symbol.asyncDispose]: () => standbys.close() };
  const project = () => shop.index.project(shop.project.uri);
  const sandboxes = () => readdirSync(join(runner.dataDir, "sandboxes"));
  async function standBy(changes = {}) {
    standbys.keep({ space, project: project(), repository, harness, writable: false, ...changes });
    await standbys.settled();
  }
  async function turn(type, command, { choice, ...options } = {}) {
    model.calls.length = 0;
    model.script = shell(() => [command, submitFor(type)]);
    const request = { ...await shop.request(type, {}), ...choice };
    const ran = await shop.turn(request, harness, { standbys, ...options });
    return { ...ran, request, first: model.calls[0]?.body, saw: model.calls[1]?.results[0] };
  }

  await t.step("calls no model before the claim is won, or if it is lost", async () => {
    await standBy();
    const claim = Promise.withResolvers();
    const log = ({ step }) => step === "files" && claim.resolve(false);
    const lost = await turn("plan", "true", { confirmed: claim.promise, log });
    assert.match(lost.log, STANDBY);
    assert.deepEqual([lost.outcome.kind, model.calls.length], ["stopped", 0]);
  });

  await t.step("has the newest commit, and gives commands the turn's variables", async () => {
    await standBy();
    const commit = await shop.remote.commit({ "a.txt": "two\n", "new/b.txt": "b\n" });
    const look = "cat a.txt new/b.txt; git status -s; git rev-parse origin/main; touch x; " +
      "echo $RADIAL_REQUEST";
    const { log, saw, request, outcome } = await turn("plan", look);
    assert.match(log, READY);
    assert.match(saw, new RegExp(`^two\nb\n${commit}\n.*Read-only.*\n${request.uri}#`));
    assert.equal(outcome.kind, "submitted");
  });

  await t.step("gives up a harness that has another model than the request's", async () => {
    await standBy();
    const { log, first } = await turn("plan", "true", { choice: { model: "claude-haiku-4-5" } });
    assert.match(log, STANDBY);
    assert.equal(JSON.parse(first).model, "claude-haiku-4-5");
  });

  await t.step("gives up a harness whose instructions, imports or skills changed", async () => {
    const skill = { ".claude/skills/old/SKILL.md": "---\ndescription: Peel pears.\n---\n" };
    await standBy();
    await shop.remote.commit({
      "CLAUDE.md": "Say quince. @notes.txt\n",
      "notes.txt": "plum",
      ...skill,
    });
    const changed = await turn("plan", "true");
    assert.match(changed.log, STANDBY);
    assert.deepEqual(changed.first.match(/apple|quince|plum|Peel pears/g), [
      "quince",
      "plum",
      "Peel pears",
    ]);

    await standBy();
    await shop.remote.commit({ "notes.txt": "medlar" });
    assert.deepEqual((await turn("plan", "true")).first.match(/plum|medlar/g), ["medlar"]);

    await standBy();
    await git(shop.remote.workDir, "rm", "-rq", ".claude");
    await shop.remote.commit({ "CLAUDE.md": "Say apple.\n" });
    const removed = await turn("plan", "true");
    assert.match(removed.log, STANDBY);
    assert.doesNotMatch(removed.first, /Peel pears|quince/);
  });

  await t.step("gives up a harness whose instructions are behind a link that moved", async () => {
    const link = (target, path) => symlinkSync(target, join(shop.remote.workDir, path));
    link("guide/rules.txt", "AGENTS.md");
    link("old", "guide");
    await git(shop.remote.workDir, "add", "--all");
    await shop.remote.commit({ "old/rules.txt": "Say damson.", "next/rules.txt": "Say sloe." });
    await standbys.take({ space, project: project(), repository, harness, writable: false })
      ?.discard();
    await standBy();
    await git(shop.remote.workDir, "rm", "-q", "guide");
    link("next", "guide");
    await git(shop.remote.workDir, "add", "--all");
    await shop.remote.commit({ "d.txt": "d\n" });
    const { log, first, saw } = await turn("plan", "getent hosts 127.0.0.1; ls /sys/class/net");
    assert.match(log, STANDBY);
    assert.doesNotMatch(log, READY);
    assert.deepEqual(first.match(/damson|sloe/g), ["sloe"]);
    assert.match(saw, /^127\.0\.0\.1 +localhost\n(.*\n)*lo\b/);
    await git(shop.remote.workDir, "rm", "-q", "AGENTS.md");
    await shop.remote.commit({ "d.txt": "e\n" });
  });

  await t.step("is not used once a branch that it has was deleted", async () => {
    const secret = await shop.remote.commit({ "secret": "hush" }, { branch: "leak" });
    await standbys.take({ space, project: project(), repository, harness, writable: false })
      ?.discard();
    await standBy();
    await git(shop.remote.path, "branch", "-D", "leak");
    const { log, saw } = await turn("plan", `git cat-file -t ${secret}`);
    assert.doesNotMatch(log, STANDBY);
    assert.match(saw, /could not get object info/);
  });

  const tamper = "echo 'module.exports = 0' >node_modules/is-number/index.js";
  const probe = `node -p 'typeof require("is-number") + require("is-number/package").version'`;
  await t.step("has dependencies in place, and none of an earlier agent's edits", async () => {
    await shop.remote.commit({ "package.json": manifest("7.0.0") });
    assert.doesNotMatch((await turn("plan", tamper)).log, STANDBY);
    const checks = [{ name: "it", command: `${probe}; cat a.txt; git status -s` }];
    await editProject(shop.alice, { project: shop.project.uri, checks });
    await standbys.settled();
    await shop.remote.commit({ "c.txt": "c\n" });
    const work = `${probe}; cat c.txt; ${tamper}; echo three >a.txt; ` +
      submit.implementation("Work", "Done.");
    const { log, request } = await turn("implementation", work);
    assert.match(log, READY);
    assert.match(log, /function7\.0\.0\nc\n/);

    await standbys.settled();
    const { commit, base, baseCommit } = shop.index.artifact(shop.resultOf(request).uri);
    const job = { ...shop.place, project: project(), commit, base, baseCommit, timeoutMs: 60_000 };
    const unusable = { ...repository, checkout: () => assert.fail("it made a new checkout") };
    const [result] = await runChecks({
      ...job,
      repository: unusable,
      standbys: { take: (spec) => standbys.take({ ...spec, repository }) },
    }, never);
    assert.equal(result.output, "function7.0.0\nthree\n");
  });

  await t.step("is not used once the dependencies or the project's settings changed", async () => {
    await standbys.settled();
    await shop.remote.commit({ "package.json": manifest("6.0.0") });
    assert.match((await turn("plan", probe)).saw, /function6\.0\.0/);
    await standbys.settled();
    await editProject(shop.alice, {
      project: shop.project.uri,
      env: [{ name: "MODE", value: "new" }],
    });
    const { log, saw } = await turn("plan", "echo $MODE");
    assert.doesNotMatch(log, STANDBY);
    assert.equal(saw, "new");
  });

  await t.step("goes when the project has been idle", async () => {
    const held = () =>
      sandboxes().filter((name) =>
        existsSync(join(runner.dataDir, "sandboxes", name, "work/repo"))
      );
    await standbys.settled();
    assert.equal(held().length, 1);
    shop.settings.sandbox.warmIdleMs = 1;
    standbys.keep({ space, project: project(), repository, harness, writable: true });
    await until(() => held().length === 0);
  });
});
