import assert from "node:assert/strict";
import { dirname } from "node:path";
import process from "node:process";
import { git } from "../../rig/git.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { program } from "../../rig/programs.ts";
import { ARTIFACT, BRANCH, commit, implementation, operator, signal, startTurn } from "./setup.ts";

const path = `${dirname(await program("gh"))}:${process.env.PATH}`;
const delivery = { title: "Title", body: "Body" };
const CREATE = `gh pr create --base trunk --head ${BRANCH} --title First --body Text`;

// The operator's git is pointed at the stand-in, so nothing is sent to github.com itself.
for (const flavour of ["github.com", "an Enterprise host"]) {
  Deno.test(`real gh works through the broker on ${flavour}`, async (t) => {
    await using github = await startGitHub();
    const repo = await github.createRepository("Acme/App", { "a.txt": "a" }, { branch: "trunk" });
    const secret = await github.createRepository("acme/secret", { "key.txt": "k" });
    await github.createRepository("acme/open", { "a.txt": "a" }, { isPrivate: false });
    const other = repo.openPull({ head: "someone-elses", title: "Theirs" });
    const hidden = secret.openPull({ head: BRANCH, title: "Hidden plans" });
    const cloud = flavour === "github.com";
    const web = cloud ? "https://github.com/Acme/App" : repo.url;
    Object.assign(repo, { url: web });
    await using op = cloud
      ? operator([web], {
        forges: { "github.com": Object.values(github.forges)[0] },
        env: {
          GITHUB_TOKEN: github.token,
          GIT_CONFIG_COUNT: "1",
          GIT_CONFIG_KEY_0: `url.${repo.git.path}.insteadOf`,
          GIT_CONFIG_VALUE_0: web,
        },
      })
      : operator([web], { forges: github.forges, env: github.env });
    const repository = await op.open(`${web.toLowerCase()}.git/`);
    await using turn = await startTurn(repository, implementation(), { path });
    const deliver = (pr?: string) => turn.forge.deliver({ ...delivery, pr }, signal);
    const url = `${web}/pull/2`;

    await t.step("gh can open the pull request", async () => {
      await turn.ok(`${commit("b.txt")}; git push -q origin HEAD`);
      assert.equal(await turn.ok(`gh pr list --head ${BRANCH}`), "");
      assert.equal(await turn.ok(CREATE), url);
      assert.equal(await turn.ok("gh pr view --json url -q .url"), url);
    });

    await t.step(
      "delivery takes only that pull request, and names the artifact in it",
      async () => {
        for (const wrong of [`${url}/files`, `${url}?x`, hidden.url, `${web}/pull/02`]) {
          await assert.rejects(deliver(wrong), /--pr must look like/);
        }
        await assert.rejects(deliver(`${web}/pull/1`), /not an open pull request from .*pull\/2/);
        assert.equal((await deliver(url.toLowerCase())).pr, url);
        assert.equal((await deliver()).pr, url);
        assert.equal(repo.pulls[1].body, `Text\n\nRadial artifact: ${ARTIFACT}`);
      },
    );

    await t.step("it edits and comments on its own", async () => {
      await turn.ok("gh pr edit --title Second --body Edited; gh pr comment --body Note");
      await turn.ok("gh api 'repos/{owner}/{repo}/issues/2/comments' -f body=Again");
      const { title, body, comments } = repo.pulls[1];
      assert.deepEqual([title, body, comments], ["Second", "Edited", ["Note", "Again"]]);
      await turn.ok("gh pr edit --body '~~~\n/health returns 200\n/release returns 404\n~~~'");
      assert.equal(repo.pulls[1].body, "~~~\n/health returns 200\n/\u2060release returns 404\n~~~");
    });

    await t.step("it reads this repository and public ones", async () => {
      const head = await git(repo.git.path, "rev-parse", BRANCH);
      repo.checkRuns.set(head, [{ name: "unit", conclusion: "success" }]);
      assert.match(await turn.ok("gh pr view; gh pr view --comments"), /Second[^]*Again/);
      assert.match(await turn.ok("gh pr diff"), /\+\+\+ b\/b\.txt/);
      assert.match(await turn.ok("gh pr checks"), /unit\s+pass/);
      assert.match(
        await turn.ok("gh auth status; gh issue list; gh issue view 2; gh repo view acme/open"),
        /About acme\/open/,
      );
      const titles = "gh api --paginate 'repos/acme/app/pulls?per_page=1' -q '.[].title'";
      assert.equal(await turn.ok(titles), "Second\nTheirs");
      assert.doesNotMatch(await turn.ok("gh api repos/acme/app"), /clone-token/);
    });

    await t.step("it is refused everything else, in words it can act on", async () => {
      const before = JSON.stringify([repo.pulls, secret.pulls]);
      const graphql = (query: string) => `gh api graphql -f query='${query}'`;
      const refusals: [string, RegExp][] = [
        ["gh pr merge --squash", /mergePullRequest is not available: a turn may only/],
        ["gh api -X PUT repos/acme/app/pulls/2/merge", /people merge/],
        ["gh pr review --approve", /addPullRequestReview is not available/],
        ["gh pr close 2", /closePullRequest is not available/],
        ["gh api -X PATCH repos/acme/app -F private=false", /change settings/],
        ["gh pr edit --base someone-elses", /must go into trunk/],
        ["gh pr comment --body 'Over to @claude now'", /a bot could take "@claude"/],
        ["gh pr comment --body /merge", /a bot could take "\/merge"/],
        [`gh pr comment ${other.number} --body Hi`, /not the pull request from radial/],
        [`gh api -X PATCH repos/acme/app/pulls/1 -f title=Mine`, /not the pull request from/],
        ["gh api repos/acme/app/pulls -f head=trunk -f base=trunk", /must come from radial/],
        ["gh api repos/acme/secret", /not public/],
        ["gh api repos/acme/missing", /not public/],
        ["gh pr list --repo acme/secret", /not public/],
        ["gh api user/repos", /may read this repository and public ones/],
        [graphql("{viewer{repositories(first:9){nodes{name}}}}"), /field repositories/],
        [graphql(`{node(id:"${hidden.id}"){...on PullRequest{title}}}`), /out of reach/],
        [
          graphql(`mutation{addComment(input:{subjectId:"${hidden.id}",body:"x"}){__typename}}`),
          /not the pull request from/,
        ],
      ];
      // Both hosts share one allowlist.
      for (const [script, message] of cloud ? refusals : refusals.slice(10, 13)) {
        assert.match(await turn.fails(script), message);
      }
      assert.equal(JSON.stringify([repo.pulls, secret.pulls]), before);
    });

    await t.step("an operator who takes over finds the pull request", async () => {
      await using next = await startTurn(repository, implementation(), { path, did: "did:plc:b" });
      assert.match(await next.ok(`gh pr list --head ${BRANCH}`), /^2\tSecond/);
      assert.match(await next.fails(CREATE), /already exists/);
      await next.ok(`${commit("c.txt")}; git push -q origin HEAD`);
      assert.equal((await next.forge.deliver(delivery, signal)).pr, url);
      assert.equal(repo.pulls.length, 2);
    });

    await t.step("a review only reads, and a plan has no access", async () => {
      await using review = await startTurn(repository, { kind: "review" }, { path });
      assert.equal(await review.ok("gh pr view 2 --json title -q .title"), "Second");
      assert.match(await review.fails("gh pr comment 2 --body Hi"), /only reads/);
      await using plan = await startTurn(repository, { kind: "none" }, { path });
      assert.deepEqual(plan.forge.env, {});
      assert.ok(!JSON.stringify(plan.forge.files).includes(plan.site.token));
    });

    await t.step("the real token stays outside, and the turn's own dies with it", async () => {
      assert.ok(!JSON.stringify([turn.forge.env, turn.forge.files]).includes(github.token));
      assert.deepEqual(turn.forge.secrets(), [github.token]);
      turn.state.holds = false;
      assert.match(await turn.fails("gh pr comment --body Late"), /no longer holds/);
      turn.end();
      assert.match(await turn.fails("gh api repos/acme/app"), /not a running turn's token/);
    });
  });
}

Deno.test("forwarded credentials reach implementations and reviews, and no other turn", async () => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { "a.txt": "a" });
  const { forges, env } = github;
  await using op = operator([repo.url], { forges, env, credentials: "forward" });
  const repository = await op.open();
  await using turn = await startTurn(repository);
  assert.equal(
    await turn.ok("echo $GH_TOKEN; git remote get-url origin"),
    `${github.token}\n${repo.url}.git`,
  );
  const head = await turn.ok(`${commit("b.txt")}; git push -q origin HEAD; git rev-parse HEAD`);
  const pr = repo.openPull({ head: BRANCH, title: "Title" }).url;
  assert.deepEqual(await turn.forge.deliver(delivery, signal), {
    branch: BRANCH,
    commit: head,
    base: "main",
    baseCommit: turn.checkout.commit,
    pr,
  });
  await using review = await startTurn(repository, { kind: "review" });
  assert.equal(review.forge.env.GH_TOKEN, github.token);
  await using plan = await startTurn(repository, { kind: "none" });
  assert.ok(!JSON.stringify([plan.forge.env, plan.forge.files]).includes(github.token));
});

Deno.test("a pull request goes into the default branch if its base is deleted", async () => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { "a.txt": "a" });
  await repo.git.commit({ "feature.txt": "x" }, { branch: "feat/x" });
  await using op = operator([repo.url], { forges: github.forges, env: github.env });
  await using turn = await startTurn(await op.open(), undefined, { path, at: { base: "feat/x" } });
  const create = (base: string) => CREATE.replace("trunk", base);
  await turn.ok(`${commit("b.txt")}; git push -q origin HEAD`);
  assert.match(await turn.fails(create("main")), /must go into feat\/x/);
  await git(repo.git.path, "branch", "-D", "feat/x");
  await turn.ok("git fetch -q origin");
  assert.match(await turn.fails(create("feat/x")), /must go into main/);
  await turn.ok(create("main"));
  assert.equal((await turn.forge.deliver(delivery, signal)).base, "main");
});

Deno.test("the daemon opens the pull request, and rewords it for a new version", async () => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { "a.txt": "a" });
  await using op = operator([repo.url], { forges: github.forges, env: github.env });
  const words = () => repo.pulls.map(({ title, body, base }) => [title, body, base]);
  const body = "```\n/health returns 200\n```";
  for (const [title, artifactUri] of [["First", ARTIFACT], ["Second", `${ARTIFACT}-2`]]) {
    await using turn = await startTurn(await op.open(), implementation({ artifactUri }));
    await turn.ok(`${commit("b.txt")}; git push -q origin HEAD`);
    const deliver = (body: string) => turn.forge.deliver({ title, body }, signal);
    await assert.rejects(deliver("/merge"), /a bot could take "\/merge"/);
    turn.state.holds = false;
    await assert.rejects(deliver(body), /no longer holds/);
    turn.state.holds = true;
    for (const _ of [1, 2]) assert.equal((await deliver(body)).pr, `${repo.url}/pull/1`);
    assert.deepEqual(words(), [[title, `${body}\n\nRadial artifact: ${artifactUri}`, "main"]]);
  }
});
