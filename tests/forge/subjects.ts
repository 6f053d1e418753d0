// Each forge, with one repository on `main`, as its maintainer and its CI act on it.
import { createAccount } from "../../rig/accounts.ts";
import { git } from "../../rig/git.ts";
import type { Gitea } from "../../rig/gitea.ts";
import type { GitHub } from "../../rig/github/server.ts";
import { ROLES } from "../../rig/gitlab/model.ts";
import type { GitLab } from "../../rig/gitlab/server.ts";
import { TICKETS } from "../../rig/tangled/knot.ts";
import { merge, pullsOn } from "../../rig/tangled/maintainer.ts";
import type { Tangled } from "../../rig/tangled/server.ts";
import { until } from "../../rig/until.ts";
import { createAgent } from "../tangled/setup.ts";
import { operator } from "./setup.ts";

const FILES = { "README.md": "Hello\n" };
const DID = "did:plc:agent";
const STATUSES = { pending: "pending", failed: "failure", passed: "success" };

export type Subject = Awaited<ReturnType<typeof onGitHub>>;

export const numberOf = ({ pr }) => Number(pr.split("/").at(-1));
const secretsOf = (user, token) => [token, btoa(`${user}:${token}`)];

export async function onGitHub(github: GitHub) {
  const repo = await github.createRepository("acme/app", FILES);
  repo.permissions.set("maintainer", "write");
  return {
    url: repo.url,
    did: DID,
    secrets: secretsOf("x-access-token", github.token),
    start: () => operator([repo.url], { forges: github.forges, env: github.env }),
    /** Oldest first. */
    pulls: () => Promise.resolve(repo.pulls),
    createBranch: (name) => git(repo.git.path, "branch", name, "main"),
    report: ({ commit }, context, ci) =>
      repo.statuses.set(commit, [{ context, state: STATUSES[ci] }]),
    say: (work, login, body) => repo.remarks.push({ pull: numberOf(work), login, body }),
    squash: (work) => repo.merge(repo.pulls[numberOf(work) - 1]),
  };
}

/** The operator may write and no more, as a bot's account would. */
export async function onGitea(gitea: Gitea) {
  const { path, url, workDir } = await gitea.createRepository(FILES);
  const name = path.split("-").at(-1);
  const api = (method, route, body, as = gitea.owner) =>
    as.api(method, `/repos/${path}${route}`, body);
  const people = { maintainer: gitea.owner };
  for (const [role, permission] of [["bot", "write"], ["reader", "read"]]) {
    people[role] = await gitea.createUser(`${role}-${name}`);
    await api("PUT", `/collaborators/${people[role].name}`, { permission });
  }
  const token = await people.bot.newToken(["write:repository", "write:issue"]);
  const env = { GITEA_HOST: gitea.url, GITEA_TOKEN: token };
  const forges = { [gitea.host]: { kind: "gitea", pollSeconds: 1 } };
  return {
    ...{ url, path, workDir, api, people, env, forges, did: DID },
    secrets: secretsOf("oauth2", token),
    start: (more = {}) => operator([url], { forges, env: { ...env, ...more } }),
    pulls: async () =>
      (await api("GET", "/pulls?state=all&sort=oldest")).map((p) => ({ ...p, base: p.base.ref })),
    createBranch: (name) => api("POST", "/branches", { new_branch_name: name }),
    report: ({ commit }, context, ci) =>
      api("POST", `/statuses/${commit}`, { context, state: STATUSES[ci] }),
    say: (work, who, body) =>
      api("POST", `/issues/${numberOf(work)}/comments`, { body }, people[who]),
    // It refuses until it has looked for conflicts.
    squash: (work) =>
      until(() => api("POST", `/pulls/${numberOf(work)}/merge`, { Do: "squash" }).then(() => true)),
  };
}

export async function onGitLab(gitlab: GitLab, path = "acme/web/app") {
  const project = await gitlab.createProject(path, FILES);
  const people = {
    maintainer: gitlab.createUser("maintainer"),
    reader: gitlab.createUser("reader"),
  };
  project.members.set(people.maintainer.id, ROLES.developer).set(people.reader.id, ROLES.reporter);
  const requestOf = (work) => project.mergeRequests[numberOf(work) - 1];
  const env = { GITLAB_HOST: gitlab.url, GITLAB_TOKEN: gitlab.token };
  const forges = { [gitlab.host]: { kind: "gitlab" } };
  return {
    ...{ url: project.url, project, people, env, did: DID },
    secrets: secretsOf("oauth2", gitlab.token),
    start: (more = {}) => operator([project.url], { forges, env: { ...env, ...more } }),
    pulls: () =>
      Promise.resolve(
        project.mergeRequests.map((each) => (
          { ...each, body: each.description, base: each.target_branch }
        )),
      ),
    createBranch: (name) => project.run("branch", name, "main"),
    report({ commit: sha, branch: ref }, name, ci) {
      const status = { pending: "running", failed: "failed", passed: "success" }[ci];
      project.pipelines.push({ sha, ref, status, jobs: [{ name, status }] });
    },
    say: (work, who, body) => requestOf(work).notes.push({ author: people[who], body }),
    squash: (work) => project.merge(requestOf(work), true),
  };
}

export async function onTangled(tangled: Tangled) {
  const agent = await createAgent(tangled);
  const repo = await tangled.createRepository("org.tangled", FILES, "main");
  repo.collaborators.push(agent.did);
  const people = { maintainer: repo.owner, reader: await createAccount() };
  const pulls = async () => (await pullsOn(repo, [agent])).map((p) => ({ ...p, base: p.target }));
  return {
    url: repo.url,
    did: agent.did,
    secrets: ["PRIVATE KEY", agent.password],
    start: () => agent.start(repo.url),
    pulls,
    createBranch: (name) => git(repo.git.path, "branch", name, "main"),
    report({ commit }, name, ci) {
      const status = { pending: "running", failed: "failed", passed: "success" }[ci];
      repo.pipelines.push({ commit, event: "push", workflows: { [name]: { status } } });
    },
    say({ pullRecord }, who, text) {
      const { uri, cid } = repo.records(TICKETS).find(({ uri }) => uri === pullRecord);
      const comment = {
        createdAt: new Date().toISOString(),
        subject: { uri, cid },
        body: { text },
      };
      repo.store("org.tangled.feed.comment", who, comment, people[who].did);
    },
    squash: async () => merge(repo, (await pulls()).at(-1)),
  };
}
