import assert from "node:assert/strict";
import { claimRequest } from "../../core/actions/claim.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { draft, write } from "../../core/actions/write.ts";
import { winningClaim } from "../../core/claims/lease.ts";
import type { Ref } from "../../core/records/types.ts";
import { pin } from "../../core/records/uri.ts";
import { Workspace } from "../../core/workspace.ts";
import { type Operator, OPERATOR_PROFILE } from "../../rig/operator.ts";
import { containersOf, scenario, startTeam } from "./team.ts";

const REQUESTS = 30;
const LEASE_MS = 9000;

scenario("three daemons on two PDSes", async (t) => {
  await using team = await startTeam();
  await using cleanUp = new AsyncDisposableStack();
  const { alice, index, prompter } = team;
  const run = { claims: { leaseMs: LEASE_MS, reviewStaggerMs: 0 } };
  const operators = await Promise.all(
    (["a", "b", "b"] as const).map((pds) => team.operator({ pds, run })),
  );
  const dids = operators.map(({ did }) => did);
  await Promise.all(operators.map((operator) => operator.start()));
  await team.sees(() => index.space().agents.length === operators.length);

  const holderOf = ({ uri }: Ref) =>
    team.sees(() => {
      const winner = winningClaim(index.request(uri)!.claims, dids, Date.now());
      return operators.find(({ did }) => did === winner?.author);
    });
  /** Writes as an operator's agent, behind its daemon's back. */
  const acting = async ({ machine }: Operator) => {
    const workspace = cleanUp.adopt(new Workspace(machine.dataDir), (it) => it.close());
    const bus = await workspace.bus(team.space);
    await bus.sync();
    return { bus, actor: workspace.profiles.actor(OPERATOR_PROFILE) };
  };

  await t.step(
    "a claim is renewed, and an earlier one that arrives late kills the turn",
    async () => {
      team.hold();
      const request = await team.ask();
      await team.cue(request);
      const renewed = await team.sees(() =>
        index.request(request.uri)!.claims.find(({ renewedAt, released }) => renewedAt && !released)
      );
      const holder = await holderOf(request);
      assert.equal(renewed.author, holder.did);
      const [{ Id: container }] = await containersOf(holder);
      await assert.rejects(
        claimRequest(alice, { request: index.request(request.uri)!, generation: 1, leaseMs: 1000 }),
        /only an agent/,
      );

      const rival = await acting(operators.find((operator) => operator !== holder)!);
      await write(
        rival,
        draft("claim", {
          ...{ space: team.space, goal: team.goal, request: pin(request), generation: 99 },
          createdAt: new Date(Date.parse(renewed.createdAt) - 1).toISOString(),
          expiresAt: new Date(Date.now() + LEASE_MS / 2).toISOString(),
        }),
      );
      prompter.onCue = (cue) => cue.run();
      assert.match((await team.turnIn(holder, request, "lost")).cause!, RegExp(rival.actor.did));
      await team.sees(async () => (await containersOf(holder)).every(({ Id }) => Id !== container));
      await team.sees(() =>
        index.request(request.uri)!.claims.find(({ uri }) => uri === renewed.uri)!.released
      );
      await team.reaches(request, "done");
    },
  );

  await t.step("all three auto-review at once, and one request and one review count", async () => {
    await editProject(alice, { project: team.project, autoReview: ["plan"] });
    prompter.onCue = (cue) => cue.type === "plan" && cue.run();
    const { result } = await team.reaches(await team.ask(), "done");
    const reviews = () => index.requests({ type: "review" });
    const [first] = await team.sees(() => reviews().length > 0 && reviews());
    const second = await acting(operators.find(({ did }) => did !== first.author)!);
    await createRequest(second, { type: "review", subject: result });
    await team.sees(() =>
      reviews().length > 1 && reviews().filter(({ state }) => state !== "retracted").length === 1
    );

    prompter.onCue = (cue) => cue.run();
    for (const cue of prompter.cues.filter(({ type }) => type === "review")) cue.run();
    await team.sees(() => reviews().every(({ state }) => state !== "open"));
    assert.equal(index.artifact(result!.uri)!.reviews.filter((r) => !r.duplicate).length, 1);
    await editProject(alice, { project: team.project, autoReview: [] });
  });

  await t.step(`${REQUESTS} open requests get one result each, with a daemon killed`, async () => {
    const [victim, ...survivors] = operators;
    let stranded: string | undefined;
    prompter.onCue = async (cue) => {
      const [turn] = stranded
        ? []
        : await victim.control.turns({ request: cue.request, live: true })
          .catch(() => []);
      if (!turn || stranded || prompter.cues.length < REQUESTS / 2) return cue.run();
      stranded = cue.request;
      victim.daemon.kill("SIGKILL");
    };
    const requests: Ref[] = [];
    for (let n = 0; n < REQUESTS; n++) requests.push(await team.ask({ body: `Number ${n}` }));
    for (const request of requests) await team.reaches(request, "done");

    const views = requests.map(({ uri }) => index.request(uri)!);
    assert.deepEqual(views.flatMap(({ duplicates }) => duplicates), []);
    const authorOf = (uri: string) => index.artifact(index.request(uri)!.result!.uri)!.author;
    const authors = new Set(views.map(({ uri }) => authorOf(uri)));
    assert.ok(survivors.every(({ did }) => authors.has(did)));
    assert.notEqual(authorOf(stranded!), victim.did);
    await victim.start();
    assert.deepEqual(await containersOf(victim), []);
  });

  await t.step("the only requests that daemons wrote are open reviews", () => {
    const theirs = index.requests().filter(({ author }) => dids.includes(author));
    assert.ok(theirs.every(({ type, assignee }) => type === "review" && !assignee));
    assert.deepEqual(index.problems(), []);
  });
});
