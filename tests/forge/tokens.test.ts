import assert from "node:assert/strict";
import { dirname } from "node:path";
import process from "node:process";
import { proveRepository } from "../../daemon/doctor/repository.ts";
import { type CheckRun, FULL_GRANTS, type Grants } from "../../rig/github/model.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { program } from "../../rig/programs.ts";
import { artifact, BRANCH, commit, operator, signal, startTurn } from "./setup.ts";

const path = `${dirname(await program("gh"))}:${process.env.PATH}`;

Deno.test("GitHub, with a token that may not do everything", async (t) => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/app", { a: "a" });
  const { forges, env } = github;
  const start = (grants: Partial<Grants>, url = repo.url) => {
    Object.assign(github.grants, FULL_GRANTS, grants);
    return operator([url], { forges, env });
  };

  await t.step("one that cannot push, or open a pull request, gets no turn", async () => {
    const refusals = { contents: /Write access .* not granted/, pulls: /cannot open pull/ };
    for (const [lack, refusal] of Object.entries(refusals)) {
      await using op = start({ fineGrained: true, lacks: [lack] });
      await assert.rejects(startTurn(await op.open()), refusal);
      await assert.rejects(proveRepository(repo.url, { ...op, pushes: true }, signal), refusal);
    }
    assert.deepEqual([repo.pulls, [...(await repo.heads()).keys()]], [[], ["main"]]);
  });

  await t.step("a renamed repository gets none, though git still finds it", async () => {
    repo.formerName = "acme/old";
    await using op = start({}, `${github.url}/acme/old`);
    assert.match((await op.open()).pushRefusal!, /acme\/old is now acme\/app; .*project edit/);
  });

  await t.step("without read:org, gh still views and edits a pull request", async () => {
    await using op = start({ readsOrg: false });
    await using turn = await startTurn(await op.open(), undefined, { path });
    await turn.ok(`${commit("b")}; git push -q origin HEAD`);
    await turn.forge.deliver({ title: "First", body: "Text" }, signal);
    assert.match(await turn.ok("gh pr edit --title Second; gh pr view"), /title:\tSecond/);
  });

  const head = (await repo.heads()).get(BRANCH)!;
  const action = (conclusion: string | null, id = 1): CheckRun => (
    { name: "unit", conclusion, run: { id, workflow_id: 1, event: "push" } }
  );

  await t.step("the commands that a review is given work with a fine-grained one", async () => {
    repo.checkRuns.set(head, [action("failure")]);
    await using op = start({ fineGrained: true });
    await using review = await startTurn(await op.open(), { kind: "review" }, { path });
    await review.ok(`git checkout -q ${head}`);
    const given = [...review.forge.instructions.matchAll(/`(gh (?:pr|run list) [^`]*)`/g)];
    const script = given.map(([, command]) => command.replace("<number>", "1")).join(";");
    assert.match(await review.ok(script), /Second[^]*failure/);
    assert.match(await review.fails("gh pr checks 1"), /not accessible/);
  });

  await t.step("CI passes only if all of it is known to have", async () => {
    repo.statuses.set(head, [{ context: "preview", state: "success" }]);
    const fine = { fineGrained: true };
    await using op = start(fine);
    const other = { name: "another app's", conclusion: "failure" };
    const cases: [Partial<Grants>, CheckRun[], string | undefined, RegExp?][] = [
      [fine, [action("failure")], "failed", /^unit: failure\s+at the step: Run unit$/],
      [fine, [action(null)], "pending"],
      [fine, [action("cancelled"), action("success", 2)], "passed"],
      [fine, [action("success"), other], "failed", /may not read: failure/],
      [{ ...fine, lacks: ["actions"] }, [action("failure")], "failed"],
      [{ ...fine, lacks: ["statuses"] }, [action("success")], undefined],
      [{}, [action("startup_failure")], "failed", /startup_failure\s+http/],
    ];
    const repository = await op.open();
    for (const [grants, runs, ci, detail = /^/] of cases) {
      Object.assign(github.grants, FULL_GRANTS, grants);
      repo.checkRuns.set(head, runs);
      // A pull request that is new to the daemon is looked at at once.
      const { url: pr } = repo.openPull({ head: `radial/impl-${repo.pulls.length}0`, title: "" });
      const seen = await repository.observe(artifact({ pr, commit: head }), signal);
      assert.equal(seen!.ci, ci, JSON.stringify([grants, runs]));
      assert.match(seen!.ciDetail ?? "", detail);
    }
  });
});
