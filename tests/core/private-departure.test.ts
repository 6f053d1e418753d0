import assert from "node:assert/strict";
import { retireMember } from "../../core/actions/member.ts";
import { Person, scenario } from "../private/people.ts";

scenario("in a private space a retired member's work stays, and nothing later counts", async () => {
  const alice = await (await Person.create()).found();
  const bob = await alice.recruit();
  await bob.goal("Before");
  alice.take(bob.envelopes());
  await retireMember(await alice.acting(), { did: bob.did });
  await bob.goal("After");
  alice.take(bob.envelopes());
  const carol = await alice.recruit();
  assert.deepEqual([alice.titles(), carol.titles()], [["Before"], ["Before"]]);
  assert.equal(carol.digest(), alice.digest());
});
