import assert from "node:assert/strict";
import { draftAgent } from "../../core/actions/agent.ts";
import { claimRequest } from "../../core/actions/claim.ts";
import { createRequest } from "../../core/actions/request.ts";
import { write } from "../../core/actions/write.ts";
import { status } from "../../core/operations/read/status.ts";
import { did, startTeam } from "./team.ts";

Deno.test("status sorts requests into running, mine, stuck and queued", async () => {
  using team = await startTeam();
  const { index } = team;
  await write(team.as("bot"), draftAgent("bot", { harness: "pi", artifactTypes: ["plan"] }));
  const ask = async (input) =>
    (await createRequest(team.as("ann"), { target: team.goal, type: "plan", ...input })).uri;
  const taken = await ask({});
  const next = await ask({ after: taken });
  const bens = await ask({ assignee: did("ben") });
  const uncovered = await ask({ type: "implementation" });
  const claim = { request: index.request(taken), generation: 1, leaseMs: 60_000 };
  await claimRequest(team.as("bot"), claim);

  const seenBy = (name, limit) =>
    status.run({ index, nameOf: String, viewer: () => name && did(name) }, { limit });
  const { running, inbox, stuck, queued } = seenBy("ben");
  const uris = ({ items }) => items.map((it) => (it.subject ?? it).uri);
  assert.deepEqual([running, inbox, stuck, queued].map(uris), [
    [taken],
    [bens],
    [uncovered],
    [next, bens],
  ]);
  assert.equal(running.items[0].claim.author, did("bot"));
  assert.match(stuck.items[0].delay.text, /no agent here takes implementation/);
  const short = seenBy(undefined, 1);
  assert.deepEqual([short.inbox.items, short.stuck.more, short.queued.more], [[], false, true]);
});
