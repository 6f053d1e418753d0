import assert from "node:assert/strict";
import * as fc from "fast-check";
import { editGoal } from "../../core/actions/goal.ts";
import { dismiss } from "../../core/actions/inbox.ts";
import { editMessage, postMessage } from "../../core/actions/message.ts";
import { proseOf } from "../../core/text/markdown.ts";
import { splitMentions } from "../../core/text/mentions.ts";
import { did, startTeam } from "./team.ts";

const writer = (team, name) => ({ ...team.as(name), nameOf: (it) => it.replace("did:web:", "") });

Deno.test("an edit mentions whom its text now names, and keeps those named apart from it", async () => {
  using team = await startTeam();
  const ann = writer(team, "ann");
  const input = { target: team.goal, body: "Over to @ben.test.", mentions: [did("founder")] };
  const message = await postMessage(ann, input);
  assert.deepEqual([team.inbox("ben"), team.inbox("founder")], [["mention"], ["mention"]]);
  await editMessage(ann, { message, body: "Write to me@ben.test or see https://x.test/@ben.test" });
  assert.deepEqual([team.inbox("ben"), team.inbox("founder")], [[], ["mention"]]);
  await assert.rejects(
    editMessage(team.as("ben"), { message: { uri: message.uri }, body: "Mine" }),
    /only its author/,
  );
});

Deno.test("a dismissal clears its author's item alone", async () => {
  using team = await startTeam();
  await editGoal(writer(team, "founder"), { goal: team.goal, body: "@ann.test and @BEN.test" });
  await dismiss(team.as("ann"), team.index.inbox(did("ann")));
  assert.deepEqual([team.inbox("ann"), team.inbox("ben")], [[], ["mention"]]);
});

Deno.test("splitting a text loses nothing, and fenced code is never prose", () => {
  const text = fc.string({ unit: fc.constantFrom(..."@ab.~-_ \n*/[]") });
  fc.assert(
    fc.property(text, (it) => {
      assert.equal(splitMentions(it).join(""), it);
      assert.deepEqual(proseOf("```\n" + it + "\n```"), []);
    }),
    { seed: 1 },
  );
});
