// Real toolchains, from conda-forge and npm. One workshop serves all steps, so each installs once.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { editProject } from "../../core/actions/project.ts";
import { serviceScript, serviceVariables } from "../../daemon/environment/services.ts";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { INSIDE } from "../../daemon/runner/layout.ts";
import { runChecks } from "../../daemon/turn/checks.ts";
import { docker } from "../../rig/docker.ts";
import { git } from "../../rig/git.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { submit } from "../../rig/model.ts";
import { never } from "../../rig/runner.ts";
import { wayOut } from "../../rig/upstream.ts";
import { openWorkshop } from "../turn/workshop.ts";

const FILES = {
  ".python-version": "3.12\n",
  "web/package.json": JSON.stringify({
    dependencies: { "is-number": "7.0.0" },
    scripts: { postinstall: "echo $(git log -1 --format=%s) >../installed-at" },
  }),
};
const REPORT =
  `echo saw $(bash -lc 'python -V') $(node -p 'require("./web/node_modules/is-number")(1)')`;
const RESTORED = /came from the cache/;

Deno.test("a repository's environment", async (t) => {
  const env = { DOCKER_HOST: process.env.DOCKER_HOST, ...wayOut() };
  await using shop = await openWorkshop(FILES, {}, { env });
  const edit = (changes) => editProject(shop.alice, { project: shop.project.uri, ...changes });
  async function turn(type, script, input = {}) {
    const request = await shop.request(type, input);
    return { request, ...await shop.turn(request, shellHarness(script)) };
  }
  async function check(command, commit?) {
    const project = { ...shop.index.project(shop.project.uri), checks: [{ name: "it", command }] };
    commit ??= await git(shop.remote.path, "rev-parse", "main");
    return await runChecks({ ...shop.place, project, commit, timeoutMs: 60_000 }, never);
  }

  await t.step(
    "is installed by the first turn, read-only, and only restored by the next",
    async () => {
      const tamper =
        'touch "$(dirname $(readlink -f $(which python)))/x"; echo "status [$(git status -s)]"';
      const first = await turn("plan", `${REPORT}; ${tamper}`);
      assert.match(
        first.log,
        /Installing python 3.12, for .python-version[^]*Installed python 3\.12\./,
      );
      assert.match(first.log, /saw Python 3\.12\.\d+ true/);
      assert.match(first.log, /Read-only file system/);
      assert.match(first.log, /status \[\]/);

      const second = await turn("answer", `cat; ${REPORT}; ${tamper}`, { body: "Why?" });
      assert.match(second.log, RESTORED);
      assert.doesNotMatch(second.log, /Installing|tool setup/);
      assert.match(
        second.log,
        /Installed for this project: python 3\.12[^]*saw Python 3\.12\.\d+ true/,
      );
      assert.match(second.log, /status \[\]/);
    },
  );

  await t.step("comes from the base, whatever an agent's branch asks for", async () => {
    const script = `echo 2.1 >.python-version; sed -i 's/echo /echo agent /' web/package.json`;
    const { request } = await turn(
      "implementation",
      `${script}; ${submit.implementation("T", "B")}`,
    );
    const subject = shop.index.artifact(shop.resultOf(request).uri);
    await shop.remote.commit({ "web/.npmrc": "" });
    const review = await turn("review", `${REPORT}; echo at $(cat .python-version installed-at)`, {
      subject,
    });
    assert.match(review.log, /tool setup[^]*saw Python 3\.12\.\d+ true\ntext at 2\.1 (?!agent)\w/);
    const [{ output }] = await check(`${REPORT}; cat installed-at`, subject.commit);
    assert.match(output, /^saw Python 3\.12\.\d+ true\nagent /);
  });

  await t.step("what cannot be had is named before the harness starts", async () => {
    for (
      const [files, cause] of [
        [
          { ".tool-versions": "ruby 99.1" },
          /^.tool-versions asks for ruby 99.1, which conda-forge/,
        ],
        [{ ".tool-versions": "", "Cargo.toml": "[" }, /^Cargo.toml is malformed/],
      ]
    ) {
      await shop.remote.commit(files);
      const { outcome, log } = await turn("plan", "echo started");
      assert.match(outcome.cause, cause);
      assert.ok(outcome.hopeless && !log.includes("started"));
    }
    assert.match((await check("true"))[0].output, /Cargo.toml is malformed/);
    await shop.remote.commit({ "Cargo.toml": "" });
    await edit({ tools: ["rust@none"] });
  });

  await t.step("a tool that the work can do without is named, and looked for once", async () => {
    await shop.remote.commit({ ".tool-versions": "no-such-tool 1", "api/go.mod": "" });
    const named = /Not provided: api\/go.mod is malformed[^]*asks for no-such-tool 1, which/;
    const script = "grep -c 'Not provided' | sed 's/^/told /'; python -V";
    const [first, second] = [await turn("plan", script), await turn("plan", script)];
    for (const { log } of [first, second]) {
      assert.match(log, named);
      assert.match(log, /Not provided[^]*told 1[^]*Python 3\.12/);
    }
    assert.doesNotMatch(second.log, /Installing/);
    const [{ exitCode, output }] = await check("true");
    assert.equal(exitCode, 0);
    assert.match(output, named);
    await shop.remote.commit({ ".tool-versions": "" });
  });

  await t.step("a setup's exports, hooks and database are the same from the cache", async () => {
    writeFileSync(join(shop.remote.path, ".env.test"), "copied");
    shop.settings.repos[0].copy = [".env.test"];
    await edit({
      services: ["postgres", "redis"],
      env: [{ name: "MODE", value: "a 'b'" }],
      setup: `python -m venv --without-pip .venv; export MADE="$MODE $(cat .env.test)"
        mkdir .hooks; printf '#!/bin/sh\\necho hook ran' >.hooks/pre-commit; chmod +x .hooks/*
        git config core.hooksPath .hooks
        psql "$DATABASE_URL" -c 'create table seen (n int)'`,
    });
    const probe = `psql "$DATABASE_URL" -qc 'insert into seen values (1)'
      echo saw $MADE, $(which python), $(psql "$DATABASE_URL" -Atc 'select count(*) from seen') \\
        $(redis-cli -u "$REDIS_URL" incr n)`;
    const expected = /saw a 'b' copied, \/work\/repo\/.venv\/bin\/python, 1 1\n/;
    const script = `${probe}; git commit --allow-empty -m x`;
    const first = await turn("implementation", script);
    const later = await Promise.all([1, 2].map(() => turn("implementation", script)));
    for (const { log } of [first, ...later]) {
      assert.match(log, expected);
      assert.match(log, /hook ran/);
    }
    for (const { log } of later) assert.match(log, RESTORED);
    assert.match((await check(probe))[0].output, expected);
  });

  await t.step(
    "PostgreSQL runs for a root without privileges, as on a rootless engine",
    async () => {
      const tools = join(shop.place.runner.dataDir, "tools");
      const folder = `${INSIDE.tools}/${readdirSync(tools).find((key) => /^postgres/.test(key))}`;
      const [start, stop] = ["start", "stop"].map((action) => serviceScript("postgres", action));
      const query = `psql ${
        serviceVariables(["postgres"]).DATABASE_URL
      } -P pager=off -Atc "select 'as $(id -u)'"`;
      const script = `PATH=${folder}/path:$PATH; (${start}) && (${stop}) && (${start}) && ${query}`;
      const container = await docker().createContainer({
        Image: DEFAULT_IMAGE,
        Cmd: ["timeout", "100", "bash", "-c", script],
        User: "0:0",
        Tty: true,
        HostConfig: {
          Init: true,
          CapDrop: ["ALL"],
          NetworkMode: "none",
          Binds: [`${tools}:${INSIDE.tools}:ro`],
          Tmpfs: { [INSIDE.writable]: "" },
        },
      });
      try {
        await container.start();
        await container.wait();
        assert.match(String(await container.logs({ stdout: true, stderr: true })), /as 0\s*$/);
      } finally {
        await container.remove({ force: true });
      }
    },
  );

  await t.step("the project's Java options follow the proxy's", async () => {
    const env = ["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => ({ name, value: "-Xmx1g" }));
    await edit({ services: [], env, setup: 'export GRADLE_OPTS="$GRADLE_OPTS -Dmore"' });
    const [{ output }] = await check('echo "$MAVEN_OPTS"; echo "$GRADLE_OPTS"');
    const [maven, gradle] = output.split("\n");
    assert.match(maven, /-Dhttps.proxyHost=.* -Xmx1g$/);
    assert.match(gradle, /-Dhttps.proxyHost=.* -Xmx1g -Dmore$/);
    assert.equal(gradle.match(/https.proxyHost/g).length, 1);
  });

  await t.step("the store drops what is not in use once it is over its limit", async () => {
    const { environments, runner } = shop.place;
    const held = () => readdirSync(join(runner.dataDir, "tools")).map((key) => key.split("-")[0]);
    assert.deepEqual(held().sort(), ["postgres", "python", "redis"]);
    await edit({ services: [], setup: "true" });
    environments.tools.options.totalMb = 0;
    let swept;
    const log = ({ step }) => step === "attach" && (swept = environments.tools.sweep());
    await shop.turn(await shop.request("plan"), shellHarness("true"), { log });
    await swept;
    assert.deepEqual(held(), ["python"]);
  });
});
