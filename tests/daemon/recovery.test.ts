import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { addMember } from "../../core/actions/member.ts";
import type { Ref } from "../../core/records/types.ts";
import { createAccount } from "../../rig/accounts.ts";
import { submit } from "../../rig/model.ts";
import { startPds } from "../../rig/pds.ts";
import { containersOf, scenario, startTeam } from "./team.ts";

scenario("a daemon through outages, crashes and shutdowns", async (t) => {
  await using pds = await startPds();
  await using team = await startTeam();
  const { alice, index, machine } = team;
  const bot = await team.operator({ machine, pds, run: { concurrency: 1, attempts: 10 } });
  const assignee = bot.did;
  await bot.start();
  team.hold();

  const kill = () => bot.daemon.stop("SIGKILL");
  const doneOnce = async (request: Ref) => {
    const { result, duplicates } = await team.reaches(request, "done");
    assert.deepEqual(duplicates, []);
    return index.artifact(result!.uri)!;
  };

  await t.step(
    "work submitted while the PDS is down survives a crash, and is written once",
    async () => {
      const request = await team.ask({ assignee });
      const cue = await team.cue(request);
      const overtaken = await team.ask();
      await pds.stop();
      cue.run(submit.artifact("Kept", "Through the outage."));
      await bot.daemon.waitFor("Could not write the artifact");
      await kill();

      await postArtifact(alice, { request: overtaken, title: "By hand", body: "Done." });
      await bot.start();
      assert.equal((await bot.control.status()).outbox, 1);
      await pds.start();
      assert.equal((await doneOnce(request)).body, "Through the outage.");
      assert.equal((await team.turnIn(bot, request, "done")).id, 1);
      assert.equal(team.prompter.cues.length, 1);
    },
  );

  await t.step("late work for a request that was answered meanwhile stays readable", async () => {
    const request = await team.ask();
    const cue = await team.cue(request);
    await pds.stop();
    cue.run(submit.artifact("Late", "Too late to count."));
    await bot.daemon.waitFor(`Could not write the artifact for ${request.uri}`);
    await postArtifact(alice, { request, title: "By hand", body: "Done." });
    const { id } = await team.turnIn(bot, request, "kept");
    assert.match((await machine.radiald(["turn", "logs", `${id}`])).stdout, /Too late to count/);
    assert.equal((await doneOnce(request)).author, alice.actor.did);
  });

  await t.step("a member who has never been read holds dispatch until they can be", async () => {
    await pds.start();
    const { did } = await createAccount(pds);
    await pds.stop();
    await addMember(alice, { did, kind: "human", role: "member" });
    const request = await team.ask({ assignee });
    await team.waitOf(bot, request, new RegExp(`first read of ${did}`));
    await bot.daemon.waitFor(/warn Nothing is dispatched in Acme.*run\.waive/);
    await pds.start();
    (await team.cue(request)).run();
    await doneOnce(request);
  });

  await t.step(
    "run.waive goes on without such a member, and run.drainMs ends a drain",
    async () => {
      const { did } = await createAccount(pds);
      await bot.stop();
      await pds.stop();
      await addMember(alice, { did, kind: "human", role: "member" });
      bot.configure({ waive: [did], drainMs: 200 });
      await bot.start();
      const request = await team.ask({ assignee });
      await team.cue(request);
      bot.daemon.kill("SIGTERM");
      await bot.daemon.waitFor(/stopped: the daemon shut down/);
      assert.equal((await bot.daemon.exited).code, 0);

      await pds.start();
      bot.configure();
      await bot.start();
      (await team.cue(request, 2)).run();
      await doneOnce(request);
    },
  );

  await t.step("SIGKILL while claiming or running leaves no container and one result", async () => {
    const request = await team.ask();
    await bot.daemon.waitFor(`takes ${request.uri}`);
    await kill();
    const before = team.prompter.cues.filter((cue) => cue.request === request.uri).length;
    await bot.start();
    await team.cue(request, before + 1);
    const [{ Id: orphan }] = await containersOf(bot);
    await kill();
    await bot.start();
    assert.ok((await containersOf(bot)).every(({ Id }) => Id !== orphan));
    (await team.cue(request, before + 2)).run();
    await doneOnce(request);
    await team.turnIn(bot, request, "done");
    const turns = await bot.control.turns({ request: request.uri });
    assert.deepEqual(turns.map(({ state }) => state), ["done", "interrupted", "interrupted"]);
  });

  let queued: Ref;
  await t.step("SIGTERM lets the running turn finish, and starts no other", async () => {
    const running = await team.ask();
    const cue = await team.cue(running);
    queued = await team.ask();
    await team.waitOf(bot, queued, /no slot/);
    bot.daemon.kill("SIGTERM");
    await team.waitOf(bot, queued, /shutting down/);
    cue.run();
    assert.equal((await bot.daemon.exited).code, 0);
    await doneOnce(running);
    assert.deepEqual(index.request(queued.uri)!.claims, []);
  });

  await t.step("a second SIGTERM stops the turn and releases its claim", async () => {
    await bot.start();
    (await team.cue(queued)).run("trap '' TERM; sleep 600");
    bot.daemon.kill("SIGTERM");
    await bot.daemon.waitFor("Draining");
    assert.equal((await bot.daemon.stop()).code, 0);
    const { state, claims } = index.request(queued.uri)!;
    assert.deepEqual([state, claims.map(({ released }) => released)], ["open", [true]]);
    assert.deepEqual(await containersOf(bot), []);
  });
});
