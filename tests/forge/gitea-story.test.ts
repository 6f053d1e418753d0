import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { reviseArtifact } from "../../core/actions/request.ts";
import { setSite } from "../../core/actions/space.ts";
import { git } from "../../rig/git.ts";
import { startGitea } from "../../rig/gitea.ts";
import { failNextJob, WORKFLOW } from "../../rig/gitea-runner.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { scenario, startTeam } from "../daemon/team.ts";
import { signal } from "./setup.ts";
import { onGitea } from "./subjects.ts";

/** Runs the very commands that the prompt gives. */
function implement({ prompt }, text) {
  return [
    `echo ${text} > greeting && git add -A && git commit -qm ${text}`,
    /`(git push[^`]*)`/.exec(prompt)[1],
    "echo Summary > /tmp/summary.md",
    /radial artifact submit .*--commit .*/.exec(prompt)[0].replace("<short title>", `Say ${text}`),
  ].join(" && ");
}

/** Whatever the turn can read of its own sandbox that has the shape of a token or a login. */
const SEARCH =
  "git rev-parse HEAD > /tmp/head; { env; cat /proc/[0-9]*/environ; git config --list; " +
  'grep -rah . "$HOME" "$PWD" /tmp /run; } 2>/dev/null | ' +
  "grep -aoE '\\b[0-9a-f]{40}\\b|b2F1dGgy[A-Za-z0-9=]+' | sort -u";

scenario("an issue becomes a merged pull request on a real Gitea", async (t) => {
  await using gitea = await startGitea();
  const forge = await onGitea(gitea);
  await using model = await startModel();
  await using team = await startTeam({ gitUrl: forge.url, autoReview: ["implementation"] });
  const { alice, index } = team;
  const { env } = forge;
  await setSite(alice, { url: "https://radial.acme.test/" });
  await forge.api("POST", "/contents/.gitea/workflows/ci.yml", { content: btoa(WORKFLOW) });
  const bot = await team.operator({
    shell: undefined,
    repos: [],
    env: { ...model.env, ...env },
    run: { observeMs: 200 },
  });
  const script = (verdict, commands) =>
    model.script = shell((call) =>
      call.type === "review" ? [submit.review(verdict, "Read it.")] : commands(call)
    );
  const last = () => model.calls.findLast((call) => call.type === "implementation");
  const delivered = async (request) =>
    index.artifact((await team.reaches(request, "done")).result.uri);
  await bot.start();
  let first, second;

  await t.step("`radiald allow` names the forge, and the running daemon follows", async () => {
    const allow = ["allow", forge.url, "--publish"];
    const said = async (env) => (await bot.machine.radiald(allow, { env })).stderr;
    assert.match(await said({ ...env, GITEA_HOST: "" }), /plain git.*set GITEA_HOST too/);
    assert.match(await said({ ...env, GITEA_TOKEN: "old" }), /refused the token from GITEA_TOKEN/);
    const GITEA_TOKEN = await forge.people.bot.newToken(["read:repository", "write:issue"]);
    const reading = await bot.machine.radiald(allow, { env: { ...env, GITEA_TOKEN } });
    assert.match(reading.stderr, /allowed for reading, but takes no implementations: .*not push/);
    assert.equal(reading.code, 1);
    const { code, stderr } = await bot.machine.radiald(allow, { env });
    assert.equal(code, 0, stderr);
    assert.match(stderr, /^Using the \S+ token from GITEA_TOKEN\.\n$/);
    const config = readFileSync(bot.configFile, "utf8");
    assert.deepEqual(JSON.parse(config).run.forges, { [gitea.host]: { kind: "gitea" } });
    assert.ok(!config.includes(env.GITEA_TOKEN));
    bot.configure({ ...JSON.parse(config).run, forges: forge.forges });
    await bot.daemon.waitFor("run.repos now has 1 pair");
  });

  await t.step("a turn that never sees the token ends in a pull request", async () => {
    script("request_changes", (call) => [SEARCH, implement(call, "goodbye")]);
    const { html_url: issue } = await forge.api("POST", "/issues", { title: "Greet people" });
    const { goals } = await team.machine.json(["import", "gitea", issue, "--publish"], { env });
    const request = await team.ask({ type: "implementation", target: goals[0].uri });
    first = await delivered(request);
    const [pull] = await forge.pulls();
    assert.deepEqual([first.pr, first.commit], [pull.html_url, pull.head.sha]);
    assert.equal(pull.title, "Say goodbye");
    const [, , did, , rkey] = team.space.split("/");
    const { id } = index.request(request.uri);
    assert.deepEqual(pull.body.split("\n\n"), [
      "Summary",
      `Closes ${forge.path}#1`,
      `Review in Radial: <https://radial.acme.test/#/${did}/${rkey}/go?to=${id}>`,
      `Radial artifact: ${first.uri}`,
    ]);
    const seen = last().results[0] + bot.daemon.output;
    assert.ok(last().results[0].includes(first.baseCommit), "the search finds what is there");
    for (const secret of forge.secrets) assert.ok(!seen.includes(secret));
  });

  await t.step("a revision is told of failed CI, its log and a comment on a line", async () => {
    await team.sees(() => index.artifact(first.uri).reviews[0]);
    await failNextJob(gitea, forge.path, "make test\n\x1b[31mexpected hello\x1b[0m");
    await using writer = forge.start();
    assert.deepEqual(await (await writer.open()).failedLogs(first, signal), []);
    // Gitea lists runs only for a repository's owners and its own administrators.
    const { name } = forge.people.bot;
    await gitea.owner.api("PATCH", `/admin/users/${name}`, { login_name: name, admin: true });
    const comments = [{ path: "greeting", new_position: 1, body: "Be kinder." }];
    await forge.api("POST", "/pulls/2/reviews", { event: "COMMENT", comments });
    await team.sees(() => index.artifact(first.uri).pull?.ci === "failed");
    script("approve", (call) => [implement(call, "hello")]);
    second = await delivered(await reviseArtifact(alice, { artifact: first }));
    assert.match(last().prompt, /unit \(pull_request\): failure/);
    assert.match(last().prompt, /The end of "unit"\n\n> make test\n> expected hello$/m);
    assert.doesNotMatch(index.artifact(first.uri).pull.ciDetail, /expected hello/);
    assert.match(last().prompt, /"greeting", line 1[^#]*\+goodbye[^#]*Be kinder/);
    assert.deepEqual((await forge.pulls()).map(({ title }) => title), ["Say hello"]);
  });

  await t.step("a person merges it with a token of their own", async () => {
    await team.sees(() => index.artifact(second.uri).reviews[0]);
    const merge = ["artifact", "merge", second.uri, "--squash", "--delete-branch", "--close-goal"];
    await team.machine.ok(["review", "post", "--subject", second.uri, "--verdict", "approve"]);
    assert.match((await team.machine.radial(merge)).stderr, /set GITEA_HOST=\S+ and GITEA_TOKEN/);
    const own = { env: { ...env, GITEA_TOKEN: gitea.owner.token } };
    const { commit, warnings } = await team.machine.json(merge, own);
    const pull = await forge.api("GET", "/pulls/2");
    assert.deepEqual([pull.merged_by.login, warnings], [gitea.owner.name, []]);
    const heads = await git(forge.workDir, "ls-remote", "--heads", "origin");
    assert.equal(heads, `${commit}\trefs/heads/main`);
    await team.sees(() => index.artifact(second.uri).pull.state === "merged");
    await team.sees(async () => (await forge.api("GET", "/issues/1")).state === "closed");
  });
});
