import assert from "node:assert/strict";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { located } from "../../core/change/places.ts";
import { checksState } from "../../core/fold/standing.ts";
import { locateAll } from "../../core/operations/locate.ts";
import { placedComments } from "../../core/operations/pages/review.ts";
import { commentOnArtifact, postReview, rerunChecks } from "../../core/operations/writes.ts";
import { buildBundle } from "../../daemon/turn/bundle.ts";
import { signal } from "../forge/setup.ts";
import { numbers, startReview } from "./setup.ts";

Deno.test("comments and checks", async (t) => {
  const checks = [{ name: "unit", command: "true" }];
  await using team = await startReview(
    { "app.txt": numbers(40), "other.txt": "x\n" },
    () => ({ checks }),
  );
  const { index } = team;
  const [ann, ben] = [team.as("ann"), team.as("ben")];
  const v1 = await team.deliver({ "app.txt": numbers(40, { 10: "ten", 30: "thirty" }) });
  const finding = (place) => ({ severity: "error", body: "Wrong.", ...place });
  const review = (subject, ...places) =>
    postReview.run(ann, {
      subject: subject.id,
      verdict: "request_changes",
      findings: places.map(finding),
    });

  await t.step("a place that does not exist is refused, from a person or an agent", async () => {
    await assert.rejects(review(v1, { path: "no/such/file.py", line: 99999 }), /no such file/);
    await assert.rejects(review(v1, { path: "app.txt", line: 41 }), /it has 40 lines/);
    await assert.rejects(review(v1, { path: "app.txt", line: 5, endLine: 4 }), /ends before/);
    await assert.rejects(review(v1, { path: "app.txt", suggestion: "x" }), /needs a line/);
    assert.deepEqual(index.artifact(v1.uri).reviews, []);
    const rules = { source: team.code.files(v1, v1.commit, signal), quotable: true, strict: false };
    await assert.rejects(located(v1, { path: "no/such/file.py" }, rules), /no such file/);
    await assert.rejects(located(v1, { path: "other.txt", line: 2 }, rules), /it has 1 line/);
    const old = { path: "./app.txt", line: 10, side: "before" };
    assert.equal((await located(v1, old, rules)).code, "line 10");
    assert.equal((await located(v1, old, { ...rules, quotable: false })).code, undefined);
  });

  await t.step("a public space is given no line of a file outside the diff", async () => {
    const places = [{ path: "other.txt", line: 1 }, { path: "app.txt", line: 10 }, { line: 1 }];
    const quoted = async (isPrivate) =>
      (await locateAll({ ...ann, isPrivate, localFile: () => "secret\n" }, v1, places))
        .map(({ code }) => code);
    assert.deepEqual(await quoted(false), [undefined, "ten", "Done."]);
    assert.deepEqual(await quoted(true), ["secret", "ten", "Done."]);
  });

  await t.step("a plan's own lines can be pointed at", async () => {
    const request = await createRequest(ann, { type: "plan", target: team.goal });
    const { uri } = await postArtifact(team.as("bot"), {
      request,
      title: "P",
      body: "One\nTwo\nThree",
    });
    await assert.rejects(review(index.artifact(uri), { line: 4 }), /it has 3 lines/);
    const posted = await review(index.artifact(uri), { line: 2, endLine: 3 });
    assert.equal(index.review(posted.uri).findings[0].code, "Two\nThree");
  });

  await t.step("checks are pending until they run, and again when that is asked for", async () => {
    const state = () => checksState(index.artifact(v1.uri));
    const run = (exitCode) =>
      recordChecks(team.as("bot"), {
        ...{ artifact: v1, commit: v1.commit },
        results: [{ ...checks[0], exitCode, durationMs: 1, output: "" }],
      });
    assert.equal(state(), "pending");
    assert.ok(index.inbox(ann.actor.did).some(({ summary }) => /checks pending/.test(summary)));
    await run(1);
    const { warning } = await postReview.run(ben, { subject: v1.id, verdict: "approve" });
    assert.match(warning, /checks failed/);
    await rerunChecks.run(ben, { artifact: v1.id });
    assert.deepEqual([state(), index.needing("checks").length], ["pending", 1]);
    await assert.rejects(rerunChecks.run(ben, { artifact: v1.id }), /pending already/);
    await run(0);
    assert.equal(state(), "passed");
  });

  await t.step(
    "they reach the agent with their code, and follow it to the next version",
    async () => {
      const { id } = await review(
        v1,
        { path: "app.txt", line: 10, suggestion: "TEN" },
        { path: "app.txt", line: 29, endLine: 30 },
      );
      const single = await commentOnArtifact.run(ben, {
        artifact: v1.id,
        path: "app.txt",
        line: 2,
        body: "Why?",
      });
      await commentOnArtifact.run(ben, { artifact: v1.id, replyTo: `${id}.2`, body: "Agreed." });
      const stray = { prev: v1, responses: [{ comment: "nothing1", outcome: "addressed" }] };
      await assert.rejects(team.deliver({}, stray), /no earlier version has the comment/);

      const bundle = buildBundle(index, index.target(team.goal).requests.at(-1));
      assert.match(
        bundle,
        new RegExp(`Finding ${id}.1 .*"app.txt", line 10[^#]*> ten\n[^#]*> TEN\n`),
      );
      assert.match(bundle, new RegExp(`Comment ${single.id} .*line 2[^#]*> line 2\n[^#]*> Why`));
      assert.match(bundle, new RegExp(`in reply to ${id}.2\n\n> Agreed`));

      const moved = `new first line\n${numbers(40, { 10: "TEN", 30: "thirty" })}`;
      const v2 = await team.deliver({ "app.txt": null, "moved.txt": moved }, {
        prev: v1,
        responses: [{ comment: `${id}.1`, outcome: "addressed" }],
      });
      await reviseArtifact(ann, { artifact: v2 });
      const next = buildBundle(index, index.target(team.goal).requests.at(-1));
      assert.deepEqual(next.match(/^Finding \S+/gm), [`Finding ${id}.2`]);
      const placed = await placedComments.run(ben, { artifact: v2.id });
      assert.deepEqual(
        placed.map((
          { now, response, replies },
        ) => [now?.path, now?.line, now?.endLine, response?.outcome, replies.length]),
        [
          [undefined, undefined, undefined, "addressed", 0],
          ["moved.txt", 30, 31, undefined, 1],
          ["moved.txt", 3, undefined, undefined, 0],
        ],
      );
    },
  );
});
