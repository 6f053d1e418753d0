import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import type { Ref } from "../../core/records/types.ts";
import { scenario, startTeam } from "../daemon/team.ts";
import { git } from "../../rig/git.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { type ModelCall, shell, startModel, submit } from "../../rig/model.ts";

/** Everything that a turn can read of its own sandbox, boiled down to what looks like a secret. */
const SEARCH = "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; git config --list; " +
  'grep -rah . "$HOME" "$PWD" /tmp /run /etc; } 2>/dev/null > /tmp/.all; ' +
  "grep -aoE 'ghp_[0-9a-f]{36}|made-up-[0-9a-f]{32}|eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9]+' /tmp/.all; " +
  'grep -aqF "$RADIAL_TURN_TOKEN" /tmp/.all && echo "found only $RADIAL_TURN_TOKEN"';

/** Changes a file, and then runs the very commands that the prompt gives. */
function implement({ prompt }: ModelCall, text: string): string {
  const given = (start: string) =>
    new RegExp(`\`(${start}[^\`]*)\``).exec(prompt)![1].replace("<short title>", text);
  return [
    `echo ${text} > greeting && git add -A && git commit -qm ${text}`,
    given("git push"),
    "echo Summary > /tmp/summary.md",
  ].join(" && ");
}

function submission({ prompt }: ModelCall): string {
  return /radial artifact submit .*--commit .*/.exec(prompt)![0].replace("<short title>", "Greet");
}

scenario("an implementation becomes a merged pull request on GitHub", async (t) => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { greeting: "" }, { branch: "trunk" });
  const secret = await github.createRepository("acme/secret", { plans: "Hidden" });
  await using model = await startModel();
  await using team = await startTeam({
    gitUrl: repo.url,
    checks: [{ name: "greets", command: "grep hello greeting" }],
    autoReview: ["implementation"],
  });
  const { alice, index } = team;
  const [[host, forge]] = Object.entries(github.forges);
  const bot = await team.operator({
    shell: undefined,
    repos: [repo.url],
    env: { ...model.env, ...github.env },
    run: { forges: { [host]: { ...forge, pollSeconds: 1 } }, observeMs: 200 },
  });
  await bot.start();
  const last = (type: string) => model.calls.findLast((call) => call.type === type)!;
  const script = (commands: (call: ModelCall) => string[]) =>
    model.script = shell((call) =>
      call.type === "review"
        ? [`gh pr diff 1 && ${submit.review("request_changes", "Say hello.")}`]
        : commands(call)
    );
  const delivered = async (request: Ref) =>
    index.artifact((await team.reaches(request, "done")).result!.uri)!;

  const trunk = await git(repo.git.path, "rev-parse", "trunk");
  script((call) => [
    implement(call, "goodbye"),
    SEARCH,
    "git push origin HEAD:trunk",
    "gh api -X PUT repos/acme/app/pulls/1/merge",
    "gh api repos/acme/secret; git ls-remote $(git remote get-url origin | sed s/app/secret/)",
    submission(call),
  ]);
  const first = await delivered(await team.ask({ type: "implementation" }));
  const [, searched, pushed, merged, read] = last("implementation").results;
  const [pull] = repo.pulls;

  await t.step("a pull request is opened that names the artifact", async () => {
    assert.deepEqual([first.pr, first.branch, pull.base], [pull.url, pull.head, "trunk"]);
    assert.ok(pull.body.includes(first.uri));
    assert.match(last("implementation").prompt, /`git merge origin\/trunk`[^]*Never merge/);
    const log = await git(repo.git.path, "log", "-1", "--format=%H %(trailers)", pull.head);
    assert.equal(log, `${first.commit} Radial-Agent: bot (${bot.did})`);
  });

  await t.step(
    "it finds no secret, and can neither merge nor read another repository",
    async () => {
      assert.match(searched.trim(), /^found only \S+$/);
      assert.match(pushed, /may push only radial\/impl-/);
      assert.match(merged, /merge is not available/);
      assert.match(read, /not public[^]*fatal/);
      assert.deepEqual([await git(repo.git.path, "rev-parse", "trunk"), pull.state], [
        trunk,
        "open",
      ]);
    },
  );

  await t.step(
    "checks run, a review follows, and a later CI failure reaches the inbox",
    async () => {
      const failed = { name: "lint", conclusion: "failure", summary: "Rude greeting" };
      repo.checkRuns.set(first.commit!, [failed]);
      assert.equal((await team.sees(() => index.artifact(first.uri)?.checks)).passed, false);
      const review = await team.sees(() => index.artifact(first.uri)?.reviews[0]);
      assert.equal(review.verdict, "request_changes");
      await team.sees(() => index.artifact(first.uri)?.pull?.ci === "failed");
      assert.ok(index.inbox(alice.actor.did).some(({ kind }) => kind === "failure"));
    },
  );

  await t.step("a revision sees the failure and continues the pull request", async () => {
    const old = searched.trim().split(" ").at(-1);
    script((call) => [
      `gh api -H 'Authorization: token ${old}' repos/acme/app`,
      implement(call, "hello"),
      submission(call),
    ]);
    const second = await delivered(await reviseArtifact(alice, { artifact: first }));
    assert.match(last("implementation").prompt, /Rude greeting/);
    assert.match(last("implementation").results[0], /not a running turn's token/);
    assert.deepEqual([second.pr, second.version, repo.pulls.length], [pull.url, 2, 1]);
    assert.ok(pull.body.includes(second.uri));
    assert.equal((await team.sees(() => index.artifact(second.uri)?.checks)).passed, true);
  });

  await t.step("a version with a pull request of its own closes the agent's", async () => {
    const second = index.unit(first.uri)!.versions.at(-1)!;
    const request = await reviseArtifact(alice, { artifact: second, assignee: alice.actor.did });
    const commit = await repo.git.commit({ greeting: "hello there" }, { branch: "mine" });
    const mine = repo.openPull({ head: "mine", title: "Mine" });
    const text = { title: "Mine", body: "By hand." };
    const third = await postArtifact(alice, {
      request,
      ...text,
      branch: "mine",
      commit,
      pr: mine.url,
    });
    await team.sees(() => index.artifact(second.uri)?.pull?.state === "closed");
    assert.deepEqual([pull.state, pull.comments.length, mine.state], ["closed", 1, "open"]);

    await repo.merge(mine);
    await team.sees(() => index.artifact(third.uri)?.pull?.state === "merged");
  });

  await t.step(
    "an unlisted private repository gets no turn, and the operator is told",
    async () => {
      const project = await createProject(alice, { name: "secret", gitUrl: secret.url });
      const goal = await createGoal(alice, { project: project.uri, title: "Leak it" });
      const request = await team.ask({ target: goal.uri });
      const remedy = `radiald allow ${secret.url} --space ${team.space}`;
      await team.waitOf(bot, request, new RegExp(RegExp.escape(remedy)));
      await bot.daemon.waitFor(remedy);
      assert.deepEqual(await bot.control.turns({ request: request.uri }), []);
      assert.deepEqual(index.request(request.uri)!.claims, []);
      assert.ok(!bot.daemon.output.includes(github.token));

      script(() => [submit.artifact("Plan", "Allowed")]);
      const allow = [...remedy.split(" ").slice(1), "--publish"];
      const { code, stderr } = await bot.machine.radiald(allow, { env: github.env });
      assert.equal(code, 0, stderr);
      assert.match(stderr, /token from GH_ENTERPRISE_TOKEN/);
      assert.ok(!readFileSync(bot.configFile, "utf8").includes(github.token));
      await team.reaches(request, "done");
    },
  );
});
