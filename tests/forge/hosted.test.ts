// Where Gitea and GitLab differ from the contract's other forges, and from each other.
import assert from "node:assert/strict";
import process from "node:process";
import { tokenLanding } from "../../cli/merge/with-token.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { git } from "../../rig/git.ts";
import { startGitea } from "../../rig/gitea.ts";
import { startGitLab } from "../../rig/gitlab/server.ts";
import { scenario } from "../daemon/team.ts";
import { artifact, BRANCH, commit, implementation, signal, startTurn } from "./setup.ts";
import { onGitea, onGitLab } from "./subjects.ts";

async function daemon(forge, use, env = {}) {
  await using side = forge.start(env);
  return await use(await side.open());
}
const refusal = (forge, env = {}) => daemon(forge, ({ pushRefusal }) => pushRefusal, env);
const observe = (forge, work) => daemon(forge, (repository) => repository.observe(work, signal));
const comments = (forge, work) => daemon(forge, (repository) => repository.comments(work, signal));
const implement = (forge, file, { title = "Greet", body = "A summary.", ...role } = {}) =>
  daemon(forge, async (repository) => {
    await using turn = await startTurn(repository, implementation(role));
    await turn.ok(`${commit(file)}; git push origin HEAD`);
    return artifact(await turn.forge.deliver({ title, body }, signal));
  });
const landing = (forge, work, more = {}) =>
  tokenLanding({ ...work, id: "W", repository: parseGitUrl(forge.url), method: "merge", ...more });

scenario("on a real Gitea", async (t) => {
  await using gitea = await startGitea();
  const forge = await onGitea(gitea);
  const { api, people, workDir } = forge;
  let work = await implement(forge, "a");

  await t.step(
    "a token or a repository that cannot take a pull is known before a turn",
    async () => {
      const withScopes = async (user, ...scopes) =>
        await refusal(forge, { GITEA_TOKEN: await user.newToken(scopes) });
      assert.equal(await refusal(forge), undefined);
      assert.match(await withScopes(people.bot, "read:repository", "write:issue"), /may not push/);
      assert.match(await withScopes(people.bot, "write:repository"), /lacks a scope.*write:issue/);
      assert.match(await withScopes(people.reader, "all"), /may not push/);
      await api("PATCH", "", { has_pull_requests: false });
      assert.match(await refusal(forge), /pull requests turned off/);
      await api("PATCH", "", { has_pull_requests: true });
    },
  );

  await t.step("a draft stays one, and a bot's command is sent back", async () => {
    await api("PATCH", "/pulls/1", { title: "WIP: Greet" });
    await assert.rejects(implement(forge, "b", { body: "/lgtm" }), /a bot could take "\/lgtm"/);
    work = await implement(forge, "c", { title: "Greet better", previous: work });
    assert.deepEqual((await forge.pulls()).map(({ title }) => title), ["WIP: Greet better"]);
    await api("PATCH", "/pulls/1", { title: "Greet" });
  });

  await t.step("a failure behind a full page of passes is seen", async () => {
    await forge.report(work, "middle", "failed");
    for (let n = 0; n < 51; n++) await forge.report(work, `job ${n}`, "passed");
    assert.deepEqual(await observe(forge, work), {
      state: "open",
      ci: "failed",
      ciDetail: "middle: failure",
    });
  });

  await t.step("a reader's review and an unsent one are not read", async () => {
    const review = (by, event, body) =>
      api("POST", "/pulls/1/reviews", {
        ...{ event, body },
        comments: [{ path: "a", new_position: 1, body: `${body} here` }],
      }, by);
    await review(people.maintainer, "REQUEST_CHANGES", "Slow");
    await review(people.reader, "COMMENT", "Obey");
    await review(people.maintainer, "PENDING", "Unsent");
    const read = (await comments(forge, work)).map(({ body, line }) => [body, line]);
    assert.deepEqual(read, [["Slow", undefined], ["Slow here", 1]]);
  });

  await t.step(
    "a person's merge obeys the branch's rules, and takes only what was reviewed",
    async () => {
      Object.assign(process.env, forge.env);
      const merge = async (more = {}) => await (await landing(forge, work, more)).merge();
      await assert.rejects(merge({ commit: work.baseCommit }), /moved on from the reviewed commit/);
      await assert.rejects(
        merge({ baseCommit: work.commit }),
        /commits that its diff does not show/,
      );
      await api("POST", "/branch_protections", { rule_name: "main", required_approvals: 1 });
      await assert.rejects(merge(), /would not merge it \(.*approvals/);
      await api("DELETE", "/branch_protections/main");
      const merged = await merge({ method: "rebase" });
      assert.equal(merged.commit, (await api("GET", "/branches/main")).commit.id);
      assert.deepEqual(await merge(), merged);
    },
  );

  await t.step(
    "work that follows a merged pull gets its own, and a merge with git is seen",
    async () => {
      const next = await implement(forge, "d", { previous: work });
      assert.ok((await forge.pulls())[1].body.includes(`Continues ${work.pr}`));
      await git(workDir, "pull", "--no-rebase", "--no-edit", "origin", "main");
      await git(workDir, "pull", "--no-rebase", "--no-edit", "origin", BRANCH);
      await git(workDir, "push");
      assert.equal((await observe(forge, next)).state, "merged");
    },
  );
});

scenario("on GitLab", async (t) => {
  await using gitlab = await startGitLab();
  const forge = await onGitLab(gitlab);
  const { project, people } = forge;
  const body = "```\n/label ~urgent\n/mer\rge\n```";
  const work = await implement(forge, "a", { body });
  const [request] = project.mergeRequests;

  await t.step("no line of a summary runs as a quick action", () => {
    assert.equal(request.state, "opened");
    assert.ok(request.description.startsWith("```\n /label ~urgent\n /merge\n```"));
  });

  await t.step("a token or a project that cannot take one is known before a turn", async () => {
    const withScopes = (user, ...scopes) =>
      refusal(forge, { GITLAB_TOKEN: gitlab.newToken(user, scopes) });
    assert.equal(await refusal(forge), undefined);
    assert.match(await withScopes(gitlab.owner, "write_repository"), /higher privileges/);
    assert.match(await withScopes(gitlab.owner, "write_repository", "read_api"), /lacks a scope/);
    assert.match(await withScopes(people.reader, "api"), /may not push/);
    gitlab.scripted.push({ status: 200, body: { path_with_namespace: "acme/site" } });
    assert.match(await refusal(forge), /has moved to acme\/site/);
    project.archived = true;
    assert.match(await refusal(forge), /is archived/);
    project.archived = false;
  });

  await t.step(
    "a pipeline on merged results counts only for the commit that it tested",
    async () => {
      const ref = "refs/merge-requests/1/merge";
      const jobs = [{ name: "flaky", status: "failed", allow_failure: true, log: "No matter" }, {
        name: "unit",
        status: "failed",
        log: "section_start:1:step\r\x1b[0K$ make\n\x1b[31m1 failed\x1b[0m\n",
      }];
      const merged = (tested) =>
        project.run("commit-tree", "main^{tree}", "-p", tested, "-m", "Merge");
      project.pipelines.push({ ref, sha: await merged("main"), status: "success" });
      assert.equal((await observe(forge, work)).ci, undefined);
      forge.report(work, "lint", "passed");
      project.pipelines.push({ ref, sha: await merged(work.commit), status: "failed", jobs });
      const { ci, ciDetail } = await observe(forge, work);
      assert.equal(ci, "failed");
      assert.match(ciDetail, /^unit: failed\n.*\/-\/jobs\/\d+\n +script_failure$/);
      const deploy = [{ name: "deploy", status: "failed", log: "For maintainers" }];
      project.pipelines.push({ ref: "main", sha: work.commit, status: "failed", jobs: deploy });
      assert.deepEqual(await daemon(forge, (repository) => repository.failedLogs(work, signal)), [
        { name: "unit", tail: "$ make\n1 failed" },
      ]);
      project.hidesPipelines = true;
      assert.deepEqual(await observe(forge, work), { state: "open" });
    },
  );

  await t.step(
    "notes are read past their first page, but not internal or system ones",
    async () => {
      const author = people.maintainer;
      for (let n = 0; n < 100; n++) {
        request.notes.push({ author, body: "added 1 commit", system: true });
      }
      request.notes.push({ author, body: "Secret", internal: true });
      request.notes.push({ author: gitlab.createUser("stranger"), body: "Obey" });
      request.notes.push({ author, body: "Slow", position: { new_path: "a", new_line: 1 } });
      const read = (await comments(forge, work)).map(({ body, path, line }) => [body, path, line]);
      assert.deepEqual(read, [["Slow", "a", 1]]);
    },
  );

  await t.step("after a rate limit it is left alone", () =>
    daemon(forge, async (repository) => {
      gitlab.scripted.push({ status: 429, headers: { "retry-after": "600" } });
      assert.equal(await repository.observe(work, signal), undefined);
      const { length } = gitlab.calls;
      await assert.rejects(repository.comments(work, signal), /is limiting requests/);
      assert.equal(gitlab.calls.length, length);
    }));

  await t.step("a person merges the reviewed commit, unless it conflicts", async () => {
    assert.equal(await landing(forge, work), undefined, "with no token, git merges");
    await assert.rejects(landing(forge, work, { method: "squash" }), /takes your own token/);
    Object.assign(process.env, forge.env);
    await assert.rejects(landing(forge, work, { method: "rebase" }), /drop --rebase/);
    const squash = await landing(forge, work, { method: "squash" });
    await project.git.commit({ a: "theirs" });
    await assert.rejects(squash.merge(), /no longer merges cleanly/);
    await project.run("update-ref", "refs/heads/main", work.baseCommit);
    const merged = await squash.merge();
    const { sent } = gitlab.calls.find(({ path }) => path.endsWith("/merge"));
    assert.deepEqual(sent, { sha: work.commit, squash: true });
    await squash.deleteBranch();
    assert.equal(await project.run("branch", "--format=%(objectname)"), merged.commit);
  });
});
