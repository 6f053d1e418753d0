import assert from "node:assert/strict";
import * as fc from "fast-check";
import { draftAgent } from "../../core/actions/agent.ts";
import { choose } from "../../core/actions/choice.ts";
import { createRequest } from "../../core/actions/request.ts";
import { fileName, linksIn, linkTo } from "../../core/records/attachment.ts";
import { did, startTeam } from "./team.ts";

const agent = (author, profile, models) => ({
  ...{ author, profile, artifactTypes: ["plan"] },
  offers: models && { models, efforts: ["low", "high"] },
});
const agents = [agent("did:a", "quick", ["haiku"]), agent("did:b", "deep", ["opus", "haiku"])];

Deno.test("a choice is spelt as its operator spells it, and one profile must offer all of it", () => {
  assert.deepEqual(choose(agents, { type: "plan", model: " Opus ", effort: "HIGH" }), {
    ...{ model: "opus", effort: "high", assignee: undefined },
  });
  const refusals = [
    [{ profile: "quick", model: "opus" }, /no agent offers the model "opus".*choose from haiku/],
    [{ assignee: "did:a", profile: "deep" }, /did:a does not offer the profile "deep"/],
    [{ type: "review", effort: "low" }, /see `radial agent list`/],
  ];
  for (const [asked, why] of refusals) {
    assert.throws(() => choose(agents, { type: "plan", ...asked }), why);
  }
});

Deno.test("a choice that an older daemon would ignore is assigned to an agent that offers it", () => {
  const mixed = [agent("did:old", "old"), ...agents];
  assert.equal(choose(mixed, { type: "plan", model: "opus" }).assignee, "did:b");
  assert.equal(choose(mixed, { type: "plan" }).assignee, undefined);
  assert.throws(() => choose(mixed, { type: "plan", profile: "old" }), /choose from quick, deep/);
});

Deno.test("a base never reaches an older daemon, which would build on the default branch", async () => {
  using team = await startTeam({ defaultBranch: "main" });
  const publish = (name, more) =>
    team.put(
      name,
      "agent",
      draftAgent(name, { harness: "claude", artifactTypes: ["plan"], ...more }).value,
      name,
    );
  const assigneeOf = async (more) => {
    const { uri } = await createRequest(team.as("ann"), {
      target: team.goal,
      type: "plan",
      ...more,
    });
    return team.index.request(uri).assignee;
  };
  publish("bot");
  await assert.rejects(assigneeOf({ base: "feat/x" }), /too old to work from another branch/);
  publish("cog", { models: [], efforts: [] });
  assert.equal(await assigneeOf({ base: "main" }), undefined);
  assert.equal(await assigneeOf({ base: "feat/x" }), did("cog"));
  assert.equal(
    await assigneeOf({ after: team.index.requests().find(({ assignee }) => assignee).uri }),
    did("cog"),
  );
  await assert.rejects(assigneeOf({ base: "feat/x", assignee: did("bot") }), /too old/);
  publish("bot", { models: [], efforts: [] });
  assert.equal(await assigneeOf({ base: "feat/x" }), undefined);
});

Deno.test("any name becomes one short part of a path, whose link is found again", () => {
  const uri = "at://did:plc:abc/com.disnetdev.radial.image/3kabc";
  const piece = fc.oneof(fc.constantFrom("/", "\\", "..", ".", "\n", "é".repeat(90)), fc.string());
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const name = fileName(pieces.join(""));
      assert.doesNotMatch(name, /^\.{0,2}$|[/\\\p{Cc}]/u);
      assert.ok(new Blob([name]).size <= 200);
      assert.ok(linksIn(`See ${linkTo(uri, name, false)}.`).includes(uri));
    }),
    { seed: 1 },
  );
  assert.match(fileName(`${"x".repeat(300)}.png`), /^x{196}\.png$/);
});
