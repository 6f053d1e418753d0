import assert from "node:assert/strict";
import { assertRefusal, foundTeam, pinOf, rows, uriOf, words } from "./team.ts";

Deno.test("a lead's slips and shortcuts", async (t) => {
  const { alice, bob, goal } = await foundTeam();
  const [firstName] = bob.handle.split(".");
  const request = await alice.ok`request create --goal ${goal} --type Plan --assignee ${firstName}`;
  let plan = "";

  await t.step("a goal is reworded by its author, and keeps what is filed under it", async () => {
    await bob.refused(/its author/, words`goal edit ${goal} --title Mine`);
    assert.equal(uriOf(await alice.ok`goal edit ${goal} --title Renamed`), uriOf(goal));
    const { goal: { body }, requests } = await bob.json`goal show Renamed`;
    assert.deepEqual([body, requests.map((it) => it.assignee)], ["Criteria", [bob.did]]);
    assert.equal((await alice.record(await alice.ok`goal create Second`)).title, "Second");
  });

  await t.step("a mistyped DID or type is refused, not taken for nobody or nothing", async () => {
    await alice.refused(/no account/, words`member add did:plc:aaaaaaaaaaaaaaaaaaaaaaaa`);
    await alice.refused(/use one of .*plan/, words`request list --offline --type pln`);
  });

  await t.step("a request stands for its result when looking, but not in a verdict", async () => {
    await alice.refused(/is open and has no artifact/, words`artifact show --offline ${request}`);
    plan = await bob.ok`artifact post --request ${request} --title Plan --body Steps`;
    assert.equal(await alice.ok`artifact show ${request} --raw`, "Steps");
    await alice.refused(/is a request/, words`review post ${request} --verdict approve`);
  });

  await t.step("approving one's own work says that it does not count", async () => {
    assert.match((await bob.run`review post ${plan} --verdict approve`).stderr, /someone else/);
  });

  await t.step("an input names the goal, and the same revision is asked for once", async () => {
    const built = await alice.ok`request create --type implementation --based-on ${plan}`;
    const { goal: under, basedOn } = await alice.record(built);
    assert.deepEqual([under, basedOn], [uriOf(goal), [pinOf(plan)]]);
    assert.equal(await alice.ok`request revise ${plan}`, await alice.ok`request revise ${plan}`);
  });

  await t.step("work left with a removed member comes back to whoever asked", async () => {
    const [[left]] = rows(await alice.ok`request list --offline --assignee ${bob.handle}`);
    await alice.ok`member remove ${firstName}`;
    assert.deepEqual(rows(await alice.ok`inbox`).map((row) => row.slice(0, 2)), [[left, "held"]]);
    assertRefusal(await alice.run`request wait ${left}`, /former member; retract/, 1);
    const { stdout, stderr } = await bob.run`inbox`;
    assert.deepEqual([stdout, stderr], ["", "You are not a member of Acme.\n"]);
  });
});
