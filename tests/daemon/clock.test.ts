// Each wait begins while the clock is a day ahead, and must end once it has been put right.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { request } from "../../core/identity/http.ts";
import { LiveTurns } from "../../daemon/dispatch/live-turns.ts";
import { GitHubApi, GitHubLogin } from "../../core/forge/github.ts";
import { createRepository, git } from "../../rig/git.ts";
import { BRANCH, operator, signal } from "../forge/setup.ts";

async function aDayAhead(work) {
  const { now } = Date;
  Date.now = () => now() + 86_400_000;
  try {
    return await work();
  } finally {
    Date.now = now;
  }
}

Deno.test("a profile's pause ends, and one that was dated rightly does not", async () => {
  const turns = new LiveTurns({ log: { warn() {} } });
  const pause = (profile) =>
    turns.pause({ worker: { profile } }, { until: Date.now() + 60_000, reason: "", strikes: 1 });
  pause("right");
  await aDayAhead(() => pause("wrong"));
  turns.endMisdatedPauses(Date.now());
  const paused = [...turns.pauses].filter(([, { until }]) => until > Date.now());
  assert.deepEqual(paused.map(([profile]) => profile), ["right"]);
});

Deno.test("a merge is seen", async () => {
  const remote = await createRepository({ a: "a" });
  const commit = await remote.commit({ b: "b" }, { branch: BRANCH });
  await using op = operator([remote.path]);
  const repository = await op.open();
  const observe = () => repository.observe({ uri: "at://work", commit }, signal);
  assert.deepEqual(await aDayAhead(observe), { state: "open" });
  await git(remote.path, "update-ref", `refs/heads/${remote.branch}`, commit);
  assert.deepEqual(await observe(), { state: "merged" });
});

Deno.test("a repository that could not be read is tried again", async () => {
  const remote = await createRepository({ a: "a" });
  const path = `${remote.workDir}/later`;
  await using op = operator([path]);
  await assert.rejects(aDayAhead(() => op.open()), /could not read/);
  await git("/", "clone", remote.path, path);
  assert.equal((await op.open()).pushRefusal, undefined);
});

Deno.test("a server that asked for a pause is called again", async () => {
  let status = 429;
  const server = createServer((_, response) =>
    response.writeHead(status, { "retry-after": "60" }).end("{}")
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const api = new GitHubApi(new GitHubLogin("github.com", { GH_TOKEN: "made-up" }), url);
  const calls = [() => api.json({ path: "/", signal }), () => request(url, { trusted: true })];
  try {
    for (const call of calls) await assert.rejects(aDayAhead(call), /limiting/);
    status = 200;
    for (const call of calls) await call();
  } finally {
    server.closeAllConnections();
    server.close();
  }
});
