import assert from "node:assert/strict";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { deleteRecord } from "../../core/pds/write.ts";
import { Workspace } from "../../core/workspace.ts";
import { Machine } from "../../rig/machine.ts";
import { startModel, submitFor } from "../../rig/model.ts";
import { scenario, signIn, startTeam } from "./team.ts";

scenario("two people and one daemon", async (t) => {
  await using team = await startTeam();
  const { alice, index, machine, space } = team;
  const bobs = new Workspace(new Machine().dataDir);
  await using _ = { [Symbol.asyncDispose]: () => bobs.close() };
  const bob = { bus: await bobs.bus(space), actor: await signIn(bobs, "bob") };
  await addMember(alice, { did: bob.actor.did, kind: "human", role: "member" });
  const agent = { gives: false, calls: 0, gate: Promise.resolve() };
  await using model = await startModel(async ({ results }) => {
    agent.calls++;
    await agent.gate;
    const over = !agent.gives || results.some((text) => text.includes("The turn is over"));
    return over ? { text: "Done." } : { run: submitFor("plan") };
  });
  const bot = await team.operator({
    machine,
    shell: undefined,
    env: model.env,
    run: { attempts: 1 },
  });
  await bot.start();
  const idle = () => team.sees(async () => (await bot.control.turns({})).every((it) => it.endedAt));
  const radial = (...args: string[]) =>
    machine.ok([...args, "--space", space, "--profile", "alice"]);

  await t.step("a second request for changes, mid-turn, shares that turn", async () => {
    await team.reaches(await team.ask(), "parked");
    agent.gives = true;
    const { result: v1 } = await team.reaches(await team.ask(), "done");
    await idle();
    const gate = Promise.withResolvers<void>();
    Object.assign(agent, { calls: 0, gate: gate.promise });
    await postReview(alice, { subject: v1, verdict: "request_changes", body: "Too long." });
    const first = await reviseArtifact(alice, { artifact: v1 });
    await team.sees(() => agent.calls > 0);
    await bob.bus.sync();
    const review = await postReview(bob, {
      subject: v1,
      verdict: "request_changes",
      body: "Vague.",
    });
    const second = await reviseArtifact(bob, { artifact: v1, body: "Name the files." });
    await team.sees(() => index.request(second.uri));
    // The first submission is sent back, since the agent has not read what Bob wrote.
    gate.resolve();
    const { result } = await team.reaches(second, "done");
    assert.deepEqual(index.request(first.uri).result, result);
    assert.deepEqual(index.review(review.uri).answeredBy, result);
    assert.deepEqual(await bot.control.turns({ request: second.uri }), []);
  });

  await t.step(
    "the goal, the ledger and the usage by goal agree, failed turn included",
    async () => {
      await idle();
      const days = await bot.control.usage(2);
      const sum = (field) => days.reduce((total, row) => total + row[field], 0);
      await team.sees(() => index.target(team.goal).spend.tokens === sum("tokens"));
      const { spend } = JSON.parse(await radial("goal", "show", team.goal, "--json")).goal;
      assert.deepEqual([spend.turns, spend.costMicroUsd], [3, sum("costMicroUsd")]);
      const [row] = JSON.parse((await machine.radiald(["usage", "--by", "goal", "--json"])).stdout);
      assert.partialDeepStrictEqual(row, spend);
      assert.match(await radial("goal", "show", team.goal), /spend.* tokens, 3 turns/);
    },
  );

  await t.step("a retired member cannot take their project away", async () => {
    const project = await createProject(bob, { name: "bobs", gitUrl: "https://a.test/b" });
    await alice.bus.sync();
    const goal = await createGoal(alice, { project: project.uri, title: "In Bob's project" });
    const preview = await radial("member", "remove", bob.actor.did, "--dry-run");
    assert.match(preview, /Goes: 1 request, 1 review\.\n.*stands on it: 1 project\./);
    assert.match(await radial("member", "retire", bob.actor.did), /^at:\S+\s*$/);
    await deleteRecord(bobs, bob.actor, project.uri);

    const newcomer = new Workspace(new Machine().dataDir);
    const { replica } = await newcomer.bus(space).then(async (bus) => (await bus.sync(), bus));
    assert.equal(replica.index.member(bob.actor.did), undefined);
    assert.equal(replica.index.target(goal.uri).goal.title, "In Bob's project");
    await newcomer.close();
    assert.match(await radial("member", "list", "--retired"), new RegExp(bob.actor.did));
  });
});
