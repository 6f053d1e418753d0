import assert from "node:assert/strict";
import process from "node:process";
import * as fc from "fast-check";
import { hostedAt } from "../../core/forge/hosted.ts";
import { kindOfPull, pullNumber, pullUrl } from "../../core/forge/pulls.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { forgeOf, forgeToAdd } from "../../daemon/forge/registry.ts";
import { withoutQuickActions } from "../../daemon/forge/hosted/gitlab.ts";
import { tempDir } from "../../rig/temp.ts";

// These hosts are only classified. Nothing connects to them.
const HOME = tempDir({
  ".gitconfig": "[credential]\nhelper = store\n",
  ".git-credentials": "https://me:stored@kept.test\n",
});
const at = (kind, url, env = {}) =>
  hostedAt(parseGitUrl(url), {
    kind,
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", HOME, ...env },
  });
const SEEDED = { seed: 1, numRuns: 300 };

Deno.test("a token goes to one origin, whatever server a project names", async () => {
  const tokens = { GITLAB_TOKEN: "lab", GITEA_TOKEN: " tea\n", CODEBERG_TOKEN: "berg" };
  const own = { GITLAB_HOST: "Lab.test", GITEA_HOST: " https://tea.test:3000/ " };
  const cases = [
    ["gitlab", "git@gitlab.com:a/b", {}, "lab"],
    ["gitlab", "http://gitlab.com/a/b", {}, undefined],
    ["gitlab", "https://lab.test/a/b", {}, undefined],
    ["gitlab", "https://gitlab.com/a/b", own, undefined],
    ["gitlab", "http://lab.test/a/b", own, "lab"],
    ["gitea", "https://codeberg.org/a/b", own, "berg"],
    ["gitea", "ssh://git@tea.test:2222/a/b", own, "tea"],
    ["gitea", "https://tea.test:3001/a/b", own, undefined],
    ["gitea", "https://kept.test/a/b", own, "stored"],
    ["gitea", "http://kept.test/a/b", own, undefined],
  ];
  for (const [kind, url, hosts, expected] of cases) {
    const { api, web } = at(kind, url, { ...tokens, ...hosts });
    const token = await api.login.find(AbortSignal.any([]));
    assert.equal(token?.value, expected, url);
    assert.ok(!token || web.startsWith("https://"), url);
  }
});

Deno.test("a repository is found under a path and in subgroups", () => {
  const env = { GITLAB_HOST: "https://code.test/lab" };
  for (const url of ["https://code.test/lab/a/b/c.git", "git@code.test:a/b/c.git"]) {
    const { route, web } = at("gitlab", url, env);
    assert.deepEqual([route, web], ["/projects/a%2Fb%2Fc", "https://code.test/lab/a/b/c"]);
  }
  assert.throws(() => at("gitea", "https://codeberg.org/a/b/pulls"), /is not a repository/);
  assert.throws(() => at("gitlab", "https://gitlab.com/a/b/-/tree/main"), /is not a repository/);
  assert.throws(() => at("gitea", "https://a.test/a/b", { GITEA_HOST: "a b" }), /GITEA_HOST must/);
});

Deno.test("the public services are known, and a host variable never overrides run.forges", () => {
  const kindOf = (url) => forgeOf(parseGitUrl(url), {}).entry.kind;
  assert.deepEqual(["git@codeberg.org:a/b", "https://gitlab.com/a/b"].map(kindOf), [
    "gitea",
    "gitlab",
  ]);
  const added = (forges) =>
    forgeToAdd(parseGitUrl("git@code.test:a/b"), forges, { GITLAB_HOST: "code.test" });
  assert.deepEqual(added({}), { host: "code.test", entry: { kind: "gitlab" } });
  assert.equal(added({ "code.test": { kind: "git" } }), undefined);
});

Deno.test("a pull's URL gives back its number, and no other URL gives one", () => {
  const kinds = fc.constantFrom("gitea", "gitlab");
  const around = fc.string({ unit: fc.constantFrom(..."/.?#a"), minLength: 1 });
  fc.assert(
    fc.property(kinds, fc.integer({ min: 1 }), around, (kind, number, extra) => {
      const repository = at(kind, "https://code.test/a/b");
      const url = pullUrl(repository, number);
      assert.deepEqual([kindOfPull(url), pullNumber(repository, url.toUpperCase())], [
        kind,
        number,
      ]);
      for (const other of [url + extra, extra + url, url.replace("/b/", `/b${extra}/`)]) {
        assert.equal(pullNumber(repository, other), undefined);
      }
    }),
    SEEDED,
  );
});

Deno.test("no text can start a line with a slash on GitLab, and none loses a word", () => {
  const text = fc.string({ unit: fc.constantFrom("/merge", "\r", "\n", " ", "\t", "```", "a") });
  fc.assert(
    fc.property(text, (given) => {
      const sent = withoutQuickActions(given);
      assert.doesNotMatch(sent.replaceAll("\r", "").trim(), /^\//m);
      assert.equal(sent.replace(/[\s\\]/g, ""), given.replace(/\s/g, ""));
    }),
    SEEDED,
  );
});
