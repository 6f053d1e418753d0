import assert from "node:assert/strict";
import { Person, rows, words } from "./team.ts";

Deno.test("the ordinary commands work on a private space, and publish none of it", async () => {
  const alice = await Person.loggedIn("a", "alice");
  await alice.refused(/name/, words`space create --private --name ${" "}`);
  assert.equal(await alice.ok`space list`, "");
  await alice.ok`space create --private --name Skunkworks`;
  const published = await alice.revision();

  await alice.ok`project create --git-url https://example.com/secret.git`;
  const goal = await alice.ok`goal create --title Secret`;
  const request = await alice.ok`request create --goal ${goal} --type plan`;
  await using waiting = await alice.machine.spawn("radial", words`request wait ${request}`);
  const plan = await alice.ok`artifact post --request ${request} --title Plan --body Text`;
  assert.equal((await waiting.exited).stdout, `${plan}\n`);
  await alice.refused(/private/, words`comment post --goal ${goal} --body Leak`);

  assert.match(await alice.ok`goal show Secret`, /plan v1 +unreviewed/);
  assert.deepEqual(rows(await alice.ok`space list`)[0].slice(1, 3), ["Skunkworks", "private"]);
  assert.equal(await alice.revision(), published);
});
