import assert from "node:assert/strict";
import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { replicaDirectory } from "../../core/private/pins.ts";
import { shortId } from "../../core/records/id.ts";
import { startWeb, type Web } from "../../rig/browser.ts";
import { git } from "../../rig/git.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { until } from "../../rig/until.ts";
import { credential, makeCheckout, refused, startUp } from "../up/desk.ts";
import { Person, scenario } from "./people.ts";

async function call({ origin, token }: Web, space: string, name: string, input = {}) {
  const response = await fetch(`${origin}/api/${shortId(space)}/call/${name}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, origin },
    body: JSON.stringify(input),
  });
  return await response.json();
}

scenario("three machines go from nothing to a reviewed result", async (t) => {
  await using model = await startModel();
  const succeed = model.script;
  const [ann, bob, cy] = [new Machine({ env: { USER: "ann" } }), new Machine(), new Machine()];
  const cwd = await makeCheckout("app");
  await using daemon = await startUp(ann, cwd, credential(model));
  const invite = (...flags: string[]) => ann.ok(["invite", ...flags], { cwd });
  const names = async (machine: Machine) =>
    (await machine.json(["member", "list"])).map(({ name }) => name).sort();

  await t.step("an invitation works once, and not after it expires", async () => {
    const late = await invite("--expires", "1s");
    const expiry = Date.now() + 1000;
    const ticket = await invite();
    await bob.ok(["join", "--name", "Bob Ross", ticket.slice(0, 70), ticket.slice(70)]);
    await bob.ok(["join", ticket]);
    await until(() => Date.now() > expiry);
    for (const [text, why] of [[ticket, /used already/], [late, /has expired/]]) {
      const { code, stderr } = await cy.radial(["join", text]);
      assert.match(stderr, why);
      assert.deepEqual([code, await cy.json(["space", "list"])], [1, []]);
    }
    await cy.ok(["join", "--name", "Cy"], { input: `\ufeff${await invite()}\r\n` });
    refused(await bob.radial(["invite"]), /only an admin/);
  });

  await t.step("everyone sees the same names, and a key that is cut short is refused", async () => {
    for (const machine of [ann, bob]) {
      assert.deepEqual(await names(machine), ["Bob Ross", "Cy", "ann", "ann's agent"]);
    }
    const { did } = await ann.json(["member", "show", "bob"]);
    refused(await ann.radial(["member", "add", did.slice(0, -3)]), /not a whole did:key/, 2);
  });

  await t.step("one asks, and another gets the code and approves it", async () => {
    const { artifact: plan } = await bob.json(["run", "Add dark mode"]);
    const { artifact } = await bob.json(["run", "--implement", plan.id]);
    const diff = await until(() => cy.json(["artifact", "diff", artifact.id]));
    assert.equal(diff.from, artifact.baseCommit);
    await cy.ok(["artifact", "checkout", artifact.id]);
    const copy = join(cy.home, "app");
    assert.equal(await git(copy, "rev-parse", "HEAD"), artifact.commit);
    await git(copy, "fsck", "--strict");

    const { artifact: next } = await cy.json(["run", "--revise", artifact.id, "Again"], {
      cwd: copy,
    });
    await cy.ok(["artifact", "checkout", next.id], { cwd: copy });
    assert.equal(await git(copy, "rev-parse", "HEAD"), next.commit);
    const unrelated = await makeCheckout("other", { "b.txt": "two\n" });
    refused(await cy.radial(["artifact", "checkout", next.id], { cwd: unrelated }), /no full copy/);

    await cy.ok(["review", "post", next.id, "--verdict", "approve"]);
    assert.equal((await ann.json(["artifact", "show", next.id])).approval, "approved");
  });

  await t.step("the daemon works on after its replica has been repaired", async () => {
    const [{ uri }] = await ann.json(["space", "list"]);
    truncateSync(join(replicaDirectory(ann.dataDir, uri), "replica.db"));
    await ann.ok(["private", "repair"]);
    assert.ok(readdirSync(replicaDirectory(ann.dataDir, uri)).some((it) => /damaged/.test(it)));
    const { artifact } = await bob.json(["run", "Add a footer"]);
    assert.equal((await ann.json(["artifact", "show", artifact.id])).uri, artifact.uri);
  });

  await t.step("the inbox has a question that waited on a peer", async () => {
    model.script = shell(() => [submit.question("Which colour?")]);
    const request = await bob.ok([
      "request",
      "create",
      "--goal",
      "Add dark mode",
      "--type",
      "plan",
    ]);
    await until(async () => (await ann.json(["request", "show", request])).state === "parked");
    assert.match(await bob.ok(["inbox"]), /Which colour\?/);
    model.script = succeed;
  });

  await t.step("a removed member's web app is read-only, and says why", async () => {
    const [{ uri }] = await cy.json(["space", "list"]);
    await ann.ok(["member", "remove", "Cy"]);
    await using web = await startWeb(cy);
    const { error } = await call(web, uri, "createGoal", { title: "Lost" });
    assert.match(error, /nothing was written, as you are no longer a member/);
    assert.match((await call(web, uri, "freshness")).dismissed, /read-only/);
    await cy.ok(["join", await invite()]);
    assert.ok((await call(web, uri, "createGoal", { title: "Back" })).uri);
  });

  await t.step("what is stale or unsent says so, and leaves with the next command", async () => {
    await daemon.stop();
    const { code, stderr } = await bob.radial(["goal", "create", "--title", "On a train"]);
    assert.match(stderr, /Could not read .*out of date[^]*no other member's machine has it yet/);
    assert.equal(code, 0);
    await using peer = await ann.spawn("radial", ["private", "serve"]);
    await peer.waitFor("is on UDP port");
    await until(async () => (await bob.radial(["inbox"])).stderr.includes("Could not") === false);
    assert.match(await ann.ok(["goal", "list", "--offline"]), /On a train/);
  });
});

scenario("the endpoint passes between commands and servers", async (t) => {
  const ann = await (await Person.create()).found();

  await t.step("a ticket from the web app works once `private serve` has taken over", async () => {
    await using web = await startWeb(ann.machine);
    const terms = { kind: "human", role: "member" };
    const { ticket } = await call(web, ann.space.uri, "invite", terms);
    await using server = await ann.serve();
    await server.waitFor("is on UDP port");
    refused(await ann.machine.radial(["private", "serve"]), /another process carries/);
    const account = await Person.signIn();
    await account.machine.ok(["join", ticket]);
    assert.equal(ann.index.member(account.did)?.role, "member");
  });

  await t.step("an assistant's write is sent, or it is told that it was not", async () => {
    const { machine } = new Person();
    const [command, ...args] = [...programCommand("radial"), "mcp"];
    const client = new Client({ name: "test", version: "1" });
    const file = async (title: string) =>
      (await client.callTool({ name: "create_goal", arguments: { title } })).content.at(-1).text;
    await using server = await ann.serve();
    await machine.ok(["join", await ann.machine.ok(["invite"])]);
    await client.connect(new StdioClientTransport({ command, args, env: await machine.env() }));
    await using _closing = { [Symbol.asyncDispose]: () => client.close() };
    await file("Sent");
    assert.deepEqual(ann.titles(), ["Sent"]);
    await server.stop();
    assert.match(await file("Unsent"), /no other member's machine has it yet/);
  });

  await t.step("an invitation that waits needs nothing else to run", async () => {
    await using inviting = await ann.machine.spawn("radial", [
      "invite",
      "--wait",
      "--kind",
      "agent",
    ]);
    const [ticket] = await inviting.waitFor(/radial-ticket-\S+(?=\n)/);
    const { machine } = new Person();
    await machine.ok(["join", "--name", "Peer", ticket]);
    const { code, stderr } = await inviting.exited;
    assert.match(stderr, /Peer has joined/);
    assert.equal(code, 0);
  });
});
