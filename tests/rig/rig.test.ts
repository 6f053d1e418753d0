import assert from "node:assert/strict";
import { createAccount } from "../../rig/accounts.ts";
import { Child, output, run } from "../../rig/child.ts";
import { git, startGitServer } from "../../rig/git.ts";
import { startTestHost } from "../../rig/host.ts";
import { startPds } from "../../rig/pds.ts";
import { rig, rigEnv } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

async function resolveHandle(handle) {
  const url = `${rigEnv().RADIAL_HANDLE_RESOLVER}/xrpc/com.atproto.identity.resolveHandle`;
  return (await (await fetch(`${url}?handle=${handle}`)).json()).did;
}

Deno.test("one resolver and one PLC know the accounts of both PDSes", async () => {
  for (const host of ["a", "b"]) {
    const account = await createAccount(host, "alice");
    assert.equal(await resolveHandle(account.handle), account.did);
    const document = await (await fetch(`${rig().plcUrl}/${account.did}`)).json();
    assert.equal(document.service[0].serviceEndpoint, rig().pds[host]);
  }
  assert.equal(await resolveHandle("nobody.b.test"), undefined);
});

Deno.test("a private PDS keeps its accounts and sessions across a restart", async () => {
  await using pds = await startPds();
  const account = await createAccount(pds);
  const session = () =>
    fetch(`${pds.url}/xrpc/com.atproto.server.getSession`, {
      headers: { authorization: `Bearer ${account.accessJwt}` },
    });
  await pds.stop();
  await assert.rejects(session);
  await pds.start();
  assert.equal((await (await session()).json()).did, account.did);
  assert.equal(await resolveHandle(account.handle), account.did);
});

Deno.test("the git server takes a push only with its credentials", async () => {
  const auth = { username: "operator", password: "made-up" };
  await using server = await startGitServer({ auth, anonymousRead: true });
  const repository = await server.createRepository({ "a/b.txt": "one" }, { branch: "trunk" });
  const head = await repository.commit({ "a/b.txt": "two" });
  const clone = tempDir();
  await git(clone, "clone", "--depth=1", repository.url, ".");
  assert.equal(await git(clone, "rev-parse", "HEAD"), head);

  await git(clone, "commit", "--allow-empty", "--message", "Third");
  await assert.rejects(git(clone, "push", "origin", "HEAD:topic"), /Username/);
  await git(clone, "push", repository.url.replace("//", "//operator:made-up@"), "HEAD:topic");
  assert.equal(await git(repository.path, "rev-parse", "topic~"), head);
});

Deno.test("test hosts reach each other and the rig, except during a partition", async () => {
  await using one = await startTestHost();
  await using two = await startTestHost();
  const url = await one.serve();
  const script = "console.log(await (await fetch(Deno.args[0])).text())";
  const get = (url) => two.command([Deno.execPath(), "eval", "--no-config", script, url]);
  assert.equal(await output(get(url)), `hello from ${one.address}`);
  await two.forward(rig().pds.a);
  assert.match(await output(get(`${rig().pds.a}/xrpc/_health`)), /^\{/);

  await one.partition();
  await assert.rejects(fetch(url, { signal: AbortSignal.timeout(500) }), { name: "TimeoutError" });
  await one.heal();
  assert.equal(await (await fetch(url)).text(), `hello from ${one.address}`);
});

Deno.test("waiting for output fails as soon as the process ends, and shows what it said", async () => {
  const child = new Child(["sh", "-c", "echo broken >&2; exit 3"]);
  await assert.rejects(child.waitFor("ready"), /exit 3[^]*broken\n$/);
  assert.equal((await run(["sh", "-c", "kill -9 $$"])).code, 137);
});

Deno.test("a child gets every signal, not just the first", async () => {
  const child = new Child([
    "sh",
    "-c",
    "trap 'echo caught' TERM; echo up; while :; do sleep 0.1; done",
  ]);
  await child.waitFor("up");
  child.kill("SIGTERM");
  await child.waitFor("caught");
  assert.equal((await child.stop("SIGKILL")).code, 137);
});
