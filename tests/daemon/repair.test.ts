import assert from "node:assert/strict";
import { writeOne } from "../../core/actions/write.ts";
import { git } from "../../rig/git.ts";
import { submit } from "../../rig/model.ts";
import { scenario, startTeam } from "./team.ts";

const CHECK =
  'for f in *.txt; do grep -q good "$f" || { echo "FAIL $f"; bad=1; }; done; exit ${bad:-0}';
const commit = (edits: string) => `${edits} && ${submit.implementation("Work", "Done.")}`;

scenario("work that nobody has to prompt", async (t) => {
  await using team = await startTeam({ checks: [{ name: "test", command: "sh check.sh" }] });
  const { alice, index, machine, space, repository, prompter, goal } = team;
  await repository.commit({ "check.sh": CHECK, "a.txt": "good\n" });
  const bot = await team.operator({ machine, run: { observeMs: 300 } });
  await bot.start();
  const radial = (...args: string[]) =>
    machine.radial([...args, "--space", space, "--profile", "alice"]);
  /** Each turn runs the next of these. */
  const script = (...turns: string[]) => {
    prompter.cues.length = 0;
    prompter.onCue = (cue) => cue.run(turns.shift() ?? "false");
  };
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await radial(
      "run",
      "--type",
      "implementation",
      "--json",
      ...args,
    );
    assert.ok(stdout, stderr);
    return { code, stderr, ...JSON.parse(stdout) };
  };

  await t.step(
    "radial run follows a fix-up to the end, and names the test that it changed",
    async () => {
      assert.equal((await radial("project", "edit", "app", "--fix-up", "3")).code, 0);
      script(commit("echo bad > b.txt"), commit("echo good > b.txt && echo >> check.sh"));
      const { code, stderr, artifact } = await run("Add b");
      assert.equal(code, 0, stderr);
      assert.match(stderr, /Fix-up 1 of 3/);
      assert.deepEqual([artifact.version, artifact.checksPassed], [2, true]);
      const { stdout } = await radial("artifact", "show", artifact.id);
      assert.match(stdout, /Tests that fix-ups changed.*\n {2}check\.sh\n/);
    },
  );

  await t.step("a round that changes nothing is the last", async () => {
    script(commit("echo bad > c.txt"), commit("true"));
    const { code, problem } = await run("Add c");
    assert.deepEqual([code, problem], [
      1,
      "The checks failed, and the last fix-up changed nothing",
    ]);
    assert.equal(prompter.cues.length, 2);
  });

  await t.step("attempts are compared, and a pick deletes the other's branch", async () => {
    script(commit("echo good > one.txt"), commit("echo good > two.txt"));
    const { code, stderr, attempts } = await run("--attempts", "2", "Add one or two");
    assert.equal(code, 0, stderr);
    const [lost, kept] = attempts.map(({ artifact }) => artifact);
    assert.deepEqual([lost, kept].map(({ diffstat }) => diffstat.count), [1, 1]);
    assert.equal((await radial("artifact", "pick", kept.id)).code, 0);
    await team.sees(() => index.artifact(lost.uri).pull?.state === "closed");
    const branches = await git(repository.path, "branch", "--list", lost.branch, kept.branch);
    assert.equal(branches.trim(), kept.branch);
    const { stdout } = await radial("artifact", "compare", lost.id);
    assert.match(stdout, /^1\t\w+\tlost\t.*\tpassed\t-\tclosed\t1 file.*\n2\t\w+\tpicked\t/);
  });

  await t.step("no turn is spent on a failure that the base has too", async () => {
    await repository.commit({ "a.txt": "bad\n" });
    script(commit("echo good > d.txt"));
    const { problem } = await run("Add d");
    assert.equal(problem, "The checks failed, and its base fails in the same way");
    assert.equal(prompter.cues.length, 1);
  });

  await t.step(
    "a schedule makes up one missed run, and nobody hears that it was idle",
    async () => {
      const waiting = index.inbox(alice.actor.did).length;
      script(
        'grep -q "run 1 of a schedule" $RADIAL_BUNDLE && radial artifact submit --unchanged --body Tidy.',
      );
      // Daily, twelve hours from now, and signed three days ago.
      const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
      const createdAt = new Date(Date.now() - 3 * 86_400_000).toISOString();
      const terms = { goal, type: "implementation", cron, timezone: "UTC", runs: 9, createdAt };
      const { uri } = await writeOne(alice, "schedule", terms);
      await team.sees(() => index.schedules()[0].last?.outcome === "idle");
      const [row] = (await radial("schedule", "list")).stdout.split("\n").map((it) =>
        it.split("\t")
      );
      assert.deepEqual([row[1], row[5], row[6]], ["active", "1/9", "idle"]);
      assert.ok(Date.parse(row[4]) > Date.now());
      assert.equal(index.inbox(alice.actor.did).length, waiting);

      const made = await radial(
        "schedule",
        "create",
        "--cron",
        cron,
        "--timezone",
        "utc",
        "--body",
        "Tidy",
      );
      assert.equal((await radial("schedule", "remove", uri)).code, 0);
      const listed = (await radial("schedule", "list")).stdout.trim().split("\n");
      assert.deepEqual(listed.map((line) => line.split("\t")[0]), [made.stdout.trim()]);
    },
  );
});
