import assert from "node:assert/strict";
import { createAccount } from "../../rig/accounts.ts";
import { Child } from "../../rig/child.ts";
import { startPds } from "../../rig/pds.ts";
import { assertRefusal, foundTeam, inTerminal, pinOf, rows, uriOf, words } from "./team.ts";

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

  await t.step("an admin rewords anyone's goal, until its author does so again", async () => {
    const his = await bob.ok`goal create Typo --body His --label bug --label ${"good first"}`;
    const shown = async () => {
      const { title, body, labels } = (await bob.json`goal show ${uriOf(his)}`).goal;
      return [title, body, labels];
    };
    assert.equal(await alice.ok`goal edit ${his} --title Fixed`, his);
    assert.deepEqual(await shown(), ["Fixed", "His", ["bug", "good first"]]);
    await bob.ok`goal edit ${his} --title Typo`;
    assert.deepEqual(await shown(), ["Typo", "His", ["bug", "good first"]]);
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

  await t.step("an implementation is given the goal's plan once that is approved", async () => {
    const inputs = async () =>
      (await alice.record(await alice.ok`request create --goal ${goal} --type implementation`))
        .basedOn;
    assert.equal(await inputs(), undefined);
    await alice.ok`review post ${plan} --verdict approve`;
    assert.deepEqual(await inputs(), [pinOf(plan)]);
  });

  await t.step("a review and an answer are requested, and settled by name", async () => {
    const asked = await alice.ok`request create --type review --subject ${plan}`;
    const review = await alice.ok`review post ${plan} --verdict approve --request ${asked}`;
    assert.equal(await alice.ok`request wait ${asked}`, review);

    const query = await alice.ok`request create --goal ${goal} --type answer --body Why?`;
    const question = await bob.ok`message post --re ${query} --body ${"Why what?"}`;
    await using waiting = await alice.machine.spawn(
      "radial",
      words`request wait ${query} --keep-waiting`,
    );
    await alice.ok`message post --parent ${question} --body That`;
    const answer = await bob.ok`message post --answers ${query} --body Because`;
    assert.equal((await waiting.exited).stdout, `${answer}\n`);
  });

  await t.step("members and projects are listed", async () => {
    assert.deepEqual(rows(await bob.ok`member list --offline`), [
      [alice.did, alice.handle, "human", "founder"],
      [bob.did, bob.handle, "human", "member"],
    ]);
    assert.equal(rows(await bob.ok`project list --offline`)[0][1], "app");
  });

  await t.step("work left with a removed member comes back to whoever asked", async () => {
    const [[left]] = rows(await alice.ok`request list --offline --assignee ${bob.handle}`);
    await alice.ok`member remove ${firstName}`;
    assert.equal(rows(await alice.ok`inbox`).find(([ref]) => ref === left)[1], "held");
    assertRefusal(await alice.run`request wait ${left}`, /former member; retract/, 1);
    const { stdout, stderr } = await bob.run`inbox`;
    assert.deepEqual([stdout, stderr], ["", "You are not a member of Acme.\n"]);
  });

  await t.step("a sync that waits on one repo shows its progress", async () => {
    await using pds = await startPds();
    await alice.ok`member add ${(await createAccount(pds, "slow")).did}`;
    pds.freeze();
    await using listing = new Child(inTerminal(["goal", "list"]), {
      env: await alice.machine.env(),
    });
    await listing.waitFor("Syncing: 1 of 2 members read");
    pds.resume();
    await listing.waitFor("Renamed");
  });
});
