import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { startGitea } from "../../rig/gitea.ts";
import { openIssue } from "../../rig/github/issues.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { issueRoutes } from "../../rig/gitlab/issues.ts";
import { startGitLab } from "../../rig/gitlab/server.ts";
import { foundTeam, rows, words } from "../cli/team.ts";

const tally = ({ created, updated, unchanged }) => [created, updated, unchanged];

Deno.test("issues come in from each kind of tracker", async (t) => {
  await using gitea = await startGitea();
  const repository = await gitea.createRepository({ "README.md": "A sample.\n" });
  const { alice, bob } = await foundTeam(repository.url);
  const importing = (person, args, env) =>
    person.machine.json(["import", ...args, "--publish"], { env });
  const titles = ({ goals }) => goals.map(({ title }) => title).sort();

  await t.step("Gitea: all pages, for two members, and one that is then closed", async () => {
    const env = { GITEA_HOST: gitea.url, GITEA_TOKEN: gitea.owner.token };
    const api = (method, path, body) =>
      gitea.owner.api(method, `/repos/${repository.path}${path}`, body);
    const { id } = await api("POST", "/labels", { name: "Bug", color: "#ff0000" });
    await api("POST", "/issues", { title: "Broken", body: "It\r\nbreaks", labels: [id] });
    for (let n = 0; n < 51; n++) await api("POST", "/issues", { title: `Wish ${n}` });
    await alice.refused(/if it is private, make a token/, words`import gitea`);
    await alice.refused(/would publish 52 issues/, words`import gitea`, { env });

    const bugs = await importing(alice, words`gitea --label bug`, env);
    assert.deepEqual(titles(bugs), ["Broken"]);
    await Promise.all([alice, bob].map((person) => importing(person, ["gitea"], env)));
    assert.equal((await bob.json`goal list`).length, 53);
    const { goal } = await alice.json`goal show ${bugs.goals[0].id}`;
    assert.deepEqual([goal.issue.url, goal.issue.body, goal.labels], [
      `${repository.url}/issues/1`,
      "It\nbreaks",
      ["Bug"],
    ]);

    await api("PATCH", "/issues/1", { state: "closed" });
    assert.deepEqual(tally(await importing(bob, ["gitea", repository.path], env)), [0, 1, 51]);
    assert.equal((await alice.json`goal show ${goal.id}`).goal.disposition, "completed");
  });

  await t.step("GitHub: no pull requests, its cursor, and no token for a stranger", async () => {
    await using github = await startGitHub();
    const hosted = await github.createRepository("acme/app", {}, { isPrivate: false });
    const env = { ...github.env, GH_HOST: new URL(github.url).host };
    const issue = openIssue(hosted, { title: "Slow", labels: [{ name: "Perf" }] });
    openIssue(hosted, { title: "A pull", pull_request: {}, labels: [{ name: "Perf" }] });
    openIssue(hosted, { title: "Other" });
    assert.deepEqual(
      titles(await importing(alice, words`github ${hosted.url} --label perf`, env)),
      ["Slow"],
    );
    Object.assign(issue, { state: "closed", state_reason: "not_planned" });
    // A token that went to a server that GH_HOST does not name would be refused here.
    const stranger = { GH_ENTERPRISE_TOKEN: "for-another-server" };
    const { goals } = await importing(
      bob,
      ["github", `${issue.html_url}#issuecomment-1`],
      stranger,
    );
    assert.deepEqual(goals.map(({ change, state }) => [change, state]), [["updated", "abandoned"]]);

    const link = `<${github.url}/api/v3/repositories/1/issues?after=Y3Vy%3D&page=2>; rel="next"`;
    github.scripted.push(
      { status: 200, body: { html_url: hosted.url, private: false } },
      { status: 200, body: [issue], headers: { link } },
      { status: 200, body: [] },
    );
    await importing(alice, ["github", hosted.url], env);
    assert.match(github.calls.at(-1).path, /page=2&after=Y3Vy%3D$/);
  });

  await t.step("GitLab: subgroups, and a confidential issue only by its URL", async () => {
    await using gitlab = await startGitLab(issueRoutes([
      { title: "Plain" },
      { title: "Secret", confidential: true },
      { title: "Over", state: "closed" },
    ]));
    const { url } = await gitlab.createProject("acme/web/app", {});
    const env = { GITLAB_HOST: gitlab.url, GITLAB_TOKEN: gitlab.token };
    assert.deepEqual(titles(await importing(alice, ["gitlab", url], env)), ["Plain"]);
    assert.deepEqual(titles(await importing(alice, words`gitlab ${url} --state closed`, env)), [
      "Over",
    ]);
    assert.deepEqual(titles(await importing(alice, ["gitlab", `${url}/-/issues/2`], env)), [
      "Secret",
    ]);
  });

  await t.step("a file, whose goals link back", async () => {
    const file = fileURLToPath(new URL("samples/jira.csv", import.meta.url));
    await alice.refused(/--publish/, words`import file ${file} --url https://acme.example`);
    const [[goal, ...cells]] = rows(
      await alice.ok`import file ${file} --publish --url https://acme.example`,
    );
    assert.deepEqual(cells, ["created", "WEB-7", "Crash on save"]);
    assert.match(
      await bob.ok`goal show ${goal}`,
      /issue: +https:\/\/acme.example\/browse\/WEB-7\n/,
    );
    assert.deepEqual(
      tally(await importing(bob, ["file", file, "--url", "https://acme.example/"])),
      [0, 0, 1],
    );
  });
});
