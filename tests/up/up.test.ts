import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { createAccount } from "../../rig/accounts.ts";
import { inTerminal } from "../cli/team.ts";
import { run } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { rig } from "../../rig/state.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";
import { commit, credential, makeCheckout, READY, refused, startUp } from "./desk.ts";

/** A plan's body is what the agent found in a.txt. */
const reportsFile = shell(({ type }) =>
  type === "plan"
    ? ['radial artifact submit --title Seen --body "$(cat a.txt)"']
    : ["echo agent > b.txt", submit.implementation("Add b", "Adds b.txt.")]
);

Deno.test("radiald up serves checkouts with no account, PDS, relay or configuration", async (t) => {
  let contacts = 0;
  await using trap = createServer((socket) => (contacts++, socket.destroy()));
  await once(trap.listen(0, "127.0.0.1"), "listening");
  const nowhere = `http://127.0.0.1:${(trap.address() as AddressInfo).port}`;
  const machine = new Machine({
    env: { RADIAL_PLC_URL: nowhere, RADIAL_HANDLE_RESOLVER: nowhere, RADIAL_RELAYS: nowhere },
  });
  await using model = await startModel(reportsFile);
  const root = await makeCheckout("my app", { "a.txt": "one\n", "src/x": "" });
  const cwd = join(root, "src");
  writeFiles(root, { "a.txt": "uncommitted\n" });
  const seen = async (cwd: string) =>
    (await machine.json(["run", "Read a.txt"], { cwd })).artifact.body.trim();
  await using first = await startUp(machine, cwd, credential(model));

  await t.step("from a subdirectory of a dirty tree, a plan is made of the commit", async () => {
    assert.match(first.stdout, /my app \(main\)\n.*what is committed/);
    assert.match(first.stdout, /radial run "what you want"/);
    assert.equal(await seen(cwd), "one");
  });

  await t.step("an agent's branch arrives, and the working tree is untouched", async () => {
    const { artifact } = await machine.json(["run", "--type", "implementation", "Add b"], { cwd });
    assert.equal(await git(root, "show", `${artifact.branch}:b.txt`), "agent");
    assert.equal(await git(root, "status", "--short", "--branch"), "## main\n M a.txt");
    assert.equal(readFileSync(join(root, "a.txt"), "utf8"), "uncommitted\n");
  });

  await t.step("usage names the requester and the space on a terminal", async () => {
    const { stdout } = await run(inTerminal(["usage"], "radiald"), { env: await machine.env() });
    assert.match(stdout, /agent +me +my app +2 /);
  });

  await t.step("a detached worktree joins the running daemon, in a space of its own", async () => {
    const tree = join(tempDir(), "my app");
    await git(root, "worktree", "add", "--detach", tree);
    const base = await commit(tree, { "a.txt": "detached\n" });
    const joined = await machine.radiald(["up"], { cwd: tree });
    assert.equal(joined.code, 0, joined.stderr);
    assert.match(joined.stdout, /detached at[^]*my app-2 \(private, new\)[^]*already running/);
    assert.equal(await seen(tree), "detached");
    const { artifact } = await machine.json(["run", "--type", "implementation", "b"], {
      cwd: tree,
    });
    await machine.ok(["artifact", "checkout", artifact.id], { cwd: tree });
    assert.equal(await git(tree, "rev-parse", "HEAD^"), base);
    assert.equal((await machine.json(["goal", "list"], { cwd: tree })).length, 2);
  });

  await t.step("run again it resumes, and applies limits added to its file", async () => {
    assert.equal((await first.stop("SIGINT")).code, 0);
    const path = join(machine.dataDir, "radial.json");
    const limit = '"run": { // mine\n"limits": { "day": { "turns": 4 } },';
    const text = readFileSync(path, "utf8").replace('"run": {', limit);
    writeFileSync(path, text);
    await using again = await startUp(machine, root, credential(model));
    assert.match(again.stdout, /my app \(private, resumed\)/);
    assert.equal(readFileSync(path, "utf8"), text);
    assert.equal((await machine.json(["space", "list"])).length, 2);
    const { code, stderr } = await machine.radial(["run", "One too many"], { cwd });
    assert.equal(code, 1);
    assert.match(stderr, /run\.limits\.day[^]*radial run --follow/);
    assert.equal((await machine.json(["goal", "list"], { cwd })).length, 3);
  });

  assert.equal(contacts, 0);
});

Deno.test("radiald up refuses in one line, and stores nothing", async () => {
  const machine = new Machine();
  const env = { ANTHROPIC_API_KEY: "made-up" };
  const cwd = await makeCheckout("app");
  const empty = tempDir();
  refused(await machine.radiald(["up"], { cwd: empty, env }), /not in a git checkout.*git init/);
  await git(empty, "init");
  refused(await machine.radiald(["up"], { cwd: empty, env }), /has no commits.*git commit/);
  refused(await machine.radiald(["up"], { cwd }), /no model credential.*ANTHROPIC_API_KEY/);
  refused(await machine.radiald(["up", "--harness", "codex"], { cwd, env }), /CODEX_API_KEY/);
  refused(await machine.radiald(["up", "--config", "typo.json"], { cwd, env }), /no .*typo.json/);
  const DOCKER_HOST = `unix://${join(empty, "absent.sock")}`;
  refused(await machine.radiald(["up"], { cwd, env: { ...env, DOCKER_HOST } }), /absent\.sock/);
  for (const name of ["profiles", "private", "radial.json"]) {
    assert.ok(!existsSync(join(machine.dataDir, name)), name);
  }
});

Deno.test("the harness follows the credential, and an account is left out of it", async () => {
  await using model = await startModel();
  const machine = new Machine();
  const account = await createAccount("a");
  await machine.login(account);
  const cwd = await makeCheckout("app");
  await (await startUp(machine, cwd, credential(model))).stop();
  const { CODEX_API_KEY, OPENAI_BASE_URL } = model.env;
  await using daemon = await startUp(machine, cwd, { CODEX_API_KEY, OPENAI_BASE_URL });
  assert.match(daemon.stdout, /codex, with CODEX_API_KEY/);
  const { request, artifact } = await machine.json(["run", "Anything"], { cwd });
  assert.match(request.author, /^did:key:/);
  assert.equal(artifact.title, "Scripted plan");
  const repo = await fetch(`${account.pds}/xrpc/com.atproto.repo.describeRepo?repo=${account.did}`);
  assert.deepEqual((await repo.json()).collections, []);
});

Deno.test("radiald up builds a missing image, while radial run waits for it", async () => {
  // The real engine, but for a pull and a build, which would take minutes and a registry.
  const build = Promise.withResolvers<void>();
  const asked: string[] = [];
  const replies = { "images/json": "[]", "images/create": "{}", "build": '{"stream":"Step 1"}' };
  await using engine = createServer({ allowHalfOpen: true }, (client) => {
    const real = connect({ path: rig().dockerHost.replace("unix://", ""), allowHalfOpen: true });
    real.on("error", () => client.destroy()).pipe(client);
    client.on("error", () => {}).on("close", () => real.destroy()).on("end", () => real.end());
    let answered = false;
    client.on("data", async (chunk) => {
      const [line, path] = /^\w+ \/(?:v[\d.]+\/)?(images\/json|images\/create|build)\?\S*/
        .exec(chunk.toString("latin1")) ?? [];
      if (!line) return answered || real.write(chunk);
      answered = true;
      asked.push(decodeURIComponent(line));
      if (path === "build") await build.promise;
      client.end(`HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n${replies[path]}\n`);
    });
  });
  const socket = join(tempDir(), "engine.sock");
  await once(engine.listen(socket), "listening");

  await using model = await startModel();
  const machine = new Machine();
  const cwd = await makeCheckout("app");
  const env = { ...credential(model), DOCKER_HOST: `unix://${socket}` };
  await using daemon = await machine.spawn("radiald", ["up"], { cwd, env });
  await daemon.waitFor("Building the image");
  await using run = await machine.spawn("radial", ["run", "Anything"], { cwd });
  await run.waitFor("Waiting for `radiald up`");
  build.resolve();
  await daemon.waitFor(READY);
  assert.match(daemon.stderr, /Step 1/);
  assert.ok(asked.some((line) => line.includes("/build?") && line.includes(DEFAULT_IMAGE)));
  assert.match((await run.exited).stdout, /A scripted plan/);
});
