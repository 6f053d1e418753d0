import assert from "node:assert/strict";
import { MAX_LOG_CHARACTERS } from "../../daemon/forge/job-logs.ts";
import { forgeComments } from "../../daemon/turn/comments.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { listen } from "../../rig/listen.ts";
import { artifact, BRANCH, operator, signal } from "./setup.ts";

Deno.test("a revision gets the end of each failed job's log, without the token", async () => {
  await using github = await startGitHub();
  github.grants.fineGrained = true;
  const repo = await github.createRepository("acme/app", { a: "a" });
  const commit = await repo.git.commit({ a: "b" }, { branch: BRANCH });
  const { url: pr } = repo.openPull({ head: BRANCH, title: "Work" });
  const log = [
    ...Array(20_000).fill("ok"),
    `\x1b[31mtoken ${github.token}\x1b[0m`,
    "10%\r100%",
    "## Request",
    "##[error]Process completed with exit code 1.",
    ...Array(2000).fill("Post job cleanup."),
  ].map((line) => `2027-01-01T00:00:00.0000000Z ${line}\r\n`).join("");
  const run = { id: 1, workflow_id: 1, event: "push" };
  repo.checkRuns.set(commit, [
    { name: "expired", conclusion: "failure", run },
    { name: "lint", conclusion: "success", run, log: "Clean" },
    { name: "unit", conclusion: "failure", run, log },
  ]);
  await using side = operator([repo.url], { forges: github.forges, env: github.env });
  const read = async (ci) =>
    forgeComments(await side.open(), artifact({ pr, commit, pull: { ci } }), signal);

  const text = await read("failed");
  assert.deepEqual(text.match(/^###.*/gm), ['### The end of "unit"']);
  const end = "> ok\n> token [redacted]\n> 100%\n> ## Request\n> ##[error]Process completed";
  assert.ok(text.endsWith(`${end} with exit code 1.\n`), text.slice(-200));
  assert.ok(text.length < 2 * MAX_LOG_CHARACTERS);
  assert.equal(await read("passed"), "");

  await using storage = await listen(({ headers }, response) =>
    response.end(`Stored, and asked for with ${headers.authorization ?? "no token"}`)
  );
  const repository = await side.open();
  const failed = [{ id: 1, name: "unit", conclusion: "failure" }];
  github.scripted.push(
    { status: 200, body: { workflow_runs: failed } },
    { status: 200, body: { jobs: failed } },
    { status: 302, headers: { location: storage.url } },
  );
  assert.deepEqual(await repository.failedLogs(artifact({ commit }), signal), [
    { name: "unit", tail: "Stored, and asked for with no token" },
  ]);
  github.grants.lacks = ["actions"];
  assert.equal(await read("failed"), "");
});
