import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { parseEnvelope } from "../../core/private/envelope.ts";
import type { PrivateStatus } from "../../core/private/status.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { createRepository } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { Person, scenario } from "./people.ts";

const WRITES = 200;

scenario("two daemons and a member with only the CLI share a private space", async (t) => {
  await using model = await startModel();
  await using running = new AsyncDisposableStack();
  const repository = await createRepository({ "README.md": "A sample.\n" });
  const [alice, one, two] = [await Person.signIn(), await Person.signIn(), await Person.signIn()];
  const everyone = [alice, one, two];
  const [space] = (await alice.machine.ok(["space", "create", "--private", "--name", "Skunkworks"]))
    .split("#");
  await alice.machine.ok(["project", "create", "--name", "moonshot", "--git-url", repository.path]);
  const goal = await alice.machine.ok(["goal", "create", "--title", "Reach escape velocity"]);
  for (const { did } of [one, two]) {
    await alice.machine.ok([
      "member",
      "add",
      "--actor",
      did,
      "--kind",
      "agent",
      "--role",
      "member",
    ]);
  }

  const startDaemon = async ({ machine }: Person) => {
    const run = {
      privateSpaces: [space],
      repos: [{ space, url: repository.path }],
      pollMs: 600_000,
    };
    writeFileSync(
      join(machine.dataDir, "radial.json"),
      JSON.stringify({ profiles: { me: { harness: "claude" } }, run }),
    );
    const host = new Machine({ dataDir: machine.dataDir, env: model.env });
    const daemon = running.use(await host.spawn("radiald", ["run"]));
    await daemon.waitFor("The daemon is ready");
    return daemon;
  };
  const digests = () =>
    Promise.all(
      everyone.map(async ({ machine }) =>
        (await machine.json<PrivateStatus>(["private", "status"])).digest
      ),
    );

  await t.step(
    "the first operator catches up from the founder, the second from the first",
    async () => {
      await using founder = await alice.serve();
      await one.accept(await alice.machine.ok(["ticket", "mint"]));
      await startDaemon(one);
      await alice.machine.ok(["private", "sync"]);
      await founder.stop();
      await two.accept(await one.machine.ok(["ticket", "mint"]), "--no-sync");
      await startDaemon(two);
      for (const { index } of [one, two]) await until(() => index.space().agents.length === 2);
    },
  );

  await t.step("an open request is done once, and every digest agrees", async () => {
    const filed = await alice.machine.radial([
      "request",
      "create",
      "--goal",
      goal,
      "--type",
      "plan",
    ]);
    assert.equal(filed.stderr, "");
    const [request] = filed.stdout.split("#");
    // Sooner than a daemon looks of its own accord, so the arrival must have woken one.
    await until(() => one.index.request(request)?.claims.length, { timeoutMs: 15_000 });
    for (const { index } of [one, two]) await until(() => index.request(request)?.state === "done");
    await until(async () => {
      await alice.machine.ok(["private", "sync"]);
      return new Set(await digests()).size === 1;
    });
    assert.equal((await alice.machine.json<unknown[]>(["artifact", "list"])).length, 1);
    const kinds = one.envelopes().map((bytes) => parseEnvelope(bytes).kind);
    assert.deepEqual(["artifact", "agent"].map((kind) => kinds.filter((k) => k === kind).length), [
      1,
      2,
    ]);
  });

  await t.step("a file reaches another machine's turn, and the diff comes back", async () => {
    const file = join(alice.machine.home, "fuel.txt");
    writeFileSync(file, "Liquid oxygen\n");
    model.script = shell(({ prompt }) => {
      const [path] = /\/[\w/.-]+\/attachments\/fuel\.txt/.exec(prompt)!;
      return [`cp ${path} . && ${submit.implementation("Add the fuel", "As attached.")}`];
    });
    const asking = [
      "--goal",
      goal,
      "--type",
      "implementation",
      "--body",
      "Add it",
      "--attach",
      file,
    ];
    const [request] = (await alice.machine.ok(["request", "create", ...asking])).split("#");
    const { id } = await until(() => {
      const { result } = one.index.request(request) ?? {};
      const work = result && one.index.artifact(result.uri);
      return work?.change && work;
    });
    const patch = await until(() => alice.machine.ok(["artifact", "diff", id]));
    assert.match(patch, /^\+\+\+ b\/fuel\.txt\n@@.*\n\+Liquid oxygen$/m);
  });

  await t.step("their repos hold the directory and nothing else", async () => {
    for (const { did } of everyone) {
      const xrpc = (call: string) => fetch(`${rig().pds.a}/xrpc/com.atproto.${call}=${did}`);
      const { collections } = await (await xrpc("repo.describeRepo?repo")).json();
      assert.deepEqual(
        collections.sort(),
        (["device", "deviceAddress", "join"] as const).map(collectionOf),
      );
      const car = Buffer.from(await (await xrpc("sync.getRepo?did")).arrayBuffer());
      for (const secret of ["Skunkworks", "moonshot", "escape velocity", "oxygen"]) {
        assert.ok(!car.includes(secret));
      }
    }
  });

  await t.step("a daemon starts on no space that is not held", async () => {
    const machine = new Machine({ env: model.env });
    await createLocalIdentity(machine.dataDir, "me");
    writeFileSync(
      join(machine.dataDir, "radial.json"),
      JSON.stringify({ profiles: { me: { harness: "claude" } }, run: { privateSpaces: [space] } }),
    );
    const { code, stderr } = await machine.radiald(["run"]);
    assert.match(stderr, /holds no private space .*; run `radial join`/);
    assert.equal(code, 1);
  });

  await t.step(`${WRITES} CLI writes beside a running daemon all arrive`, async () => {
    const bodies = Array.from({ length: WRITES }, (_, n) => `Note ${n}`);
    await pLimit(3).map(
      bodies,
      (body, n) =>
        (n % 4 ? one : two).machine.ok(["message", "post", "--goal", goal, "--body", body]),
    );
    for (const { index } of [one, two]) {
      const held = () => index.target(goal.split("#")[0])!.messages.map(({ body }) => body);
      await until(() => held().length >= WRITES);
      assert.deepEqual(held().sort(), bodies.toSorted());
    }
    await until(() => one.digest() === two.digest());
  });
});
