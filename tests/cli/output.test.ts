import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../rig/child.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { startPds } from "../../rig/pds.ts";
import { assertRefusal, foundTeam, NS, Person, rows, uriOf, words } from "./team.ts";

const HOSTILE = "a\tb\x1b]0;owned\x07\x1b[2J\u009b31m\u202ec\rd\ne";
// deno-lint-ignore no-control-regex
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/;

Deno.test("wrong usage gets one line and exit code 2", async () => {
  const machine = new Machine();
  const cases: [string[], RegExp][] = [
    [words`gaol list`, /did you mean goal\?/],
    [words`login`, /did you mean radial auth login\?/],
    [words`goal lst`, /did you mean list\?/],
    [words`goal list --lable x`, /did you mean --label\?/],
    [words`goal list --limit 0`, /whole number/],
    [words`goal show`, /no goal was given/],
    [words`goal show at://nonsense`, /at:\/\/DID\/collection\/rkey/],
    [words`review post abc --verdict maybe`, /approve, request_changes/],
    [words`message post --goal abc --body a --body-file b`, /cannot be used with/],
    [words`request wait abc --timeout soon`, /90s/],
  ];
  await Promise.all(
    cases.map(async ([args, pattern]) => assertRefusal(await machine.radial(args), pattern, 2)),
  );
  assertRefusal(await machine.radial(words`goal list`), /space create/, 1);
  assertRefusal(await machine.radial(words`goal create --title x`), /auth login/, 1);
});

Deno.test("with --json, a failure is JSON too", async () => {
  const machine = new Machine();
  const cases: [string[], string, number][] = [
    [words`goal list --limit 0 --json`, "usage", 2],
    [words`gaol --json`, "usage", 2],
    [words`goal --json`, "usage", 2],
    [words`goal list --json`, "failed", 1],
  ];
  await Promise.all(cases.map(async ([args, kind, exitCode]) => {
    const { code, stdout } = await machine.radial(args);
    const { message, ...rest } = JSON.parse(stdout).error;
    assert.deepEqual([code, rest], [exitCode, { kind, exitCode }]);
    assert.match(message, /; /);
  }));
  assertRefusal(await machine.radial(words`goal create --title --json`), /auth login/, 1);
});

Deno.test("what reaches a pipe or a terminal", async (t) => {
  const { alice, bob, space, project, goal } = await foundTeam();
  const place = { space: uriOf(space), project: uriOf(project) };

  await t.step("nobody's text disturbs a row or the terminal", async () => {
    const hostile = await bob.put(`${NS}goal`, { ...place, title: HOSTILE, body: HOSTILE });
    await bob.put(`${NS}message`, { space: place.space, goal: uriOf(hostile), body: HOSTILE });
    const list = await alice.ok`goal list`;
    assert.deepEqual(rows(list).map((row) => row.length), [6, 6]);
    const thread = await alice.ok`message list --offline --goal ${hostile}`;
    assert.deepEqual(rows(thread).map((row) => row.length), [5]);
    const json = await alice.ok`goal show --offline --json ${hostile}`;
    assert.equal(JSON.parse(json).goal.body, HOSTILE);
    const page = await alice.onTerminal(words`goal show --offline ${hostile}`);
    const table = await alice.onTerminal(words`goal list --offline`);
    for (const text of [list, thread, json, page, table]) assert.doesNotMatch(text, CONTROLS);
  });

  await t.step(
    "a terminal gets a table that fits, with ids, handles and optional colour",
    async () => {
      await bob.ok`message post --goal ${goal} --body ${"長い".repeat(200)}`;
      const args = words`message list --goal ${goal}`;
      const [header, row] = (await alice.onTerminal(args)).trim().split("\n").slice(-2);
      assert.match(header, /ID +AUTHOR +CREATED +FLAGS +BODY$/);
      assert.match(row, new RegExp(`^[a-z2-7]{8}  ${bob.handle}  .*(長い){5,30}長?…$`));
      const coloured = await alice.onTerminal([...args, "--offline"], {
        NO_COLOR: undefined,
        TERM: "xterm",
      });
      assert.ok(coloured.includes("\x1b[36m"));
    },
  );

  await t.step(
    "a reader that stops early is no failure, and a slow one gets everything",
    async () => {
      const long = await bob.put(`${NS}goal`, {
        ...place,
        title: "Long",
        body: "line\n".repeat(90_000),
      });
      const through = async (reader: string) => {
        const command = [...programCommand("radial"), "goal", "show", long];
        return run(["bash", "-o", "pipefail", "-c", `"$@" | ${reader}`, "-", ...command], {
          env: await alice.machine.env(),
        });
      };
      assert.deepEqual(await through("head -1"), { code: 0, stdout: "Long\n", stderr: "" });
      assert.equal((await through("grep -c '^  line$'")).stdout, "90000\n");
    },
  );

  await t.step("a person is told that a goal is held up, and a script its stage", async () => {
    await alice.ok`request create --goal ${goal} --type plan`;
    const list = words`goal list --offline --stage working`;
    assert.match(await alice.onTerminal(list), /^\w{8} +waiting /m);
    assert.match(await alice.onTerminal(words`goal show --offline ${goal}`), /live \(waiting\)/);
    assert.equal(rows(await alice.ok`goal list --offline --stage working`)[0][1], "working");
    assert.equal((await alice.json`goal list --offline --stage working`)[0].stage, "working");
  });

  await t.step("`status` says what is stuck, and why", async () => {
    assert.match(
      await alice.ok`status --offline`,
      /^Stuck\n {2}\w{8} {2}plan {2}Ship it .*\n {4}no agent here takes plan/,
    );
  });

  await t.step("a malformed record costs only itself, and the doctor names it", async () => {
    const broken = await bob.put(`${NS}goal`, { ...place, title: 7 });
    assert.equal(rows(await alice.ok`goal list`).length, 3);
    assert.ok((await alice.ok`space doctor`).includes(uriOf(broken)));
    const [mine, theirs] = await Promise.all([alice.json`space doctor`, bob.json`space doctor`]);
    assert.equal(mine.digest, theirs.digest);
  });

  await t.step("`watch` prints what another member writes", async () => {
    await using watching = await alice.machine.spawn("radial", ["watch"]);
    await watching.waitFor("Watching Acme");
    const message = await bob.ok`message post --goal ${goal} --body ${"Just in"}`;
    await watching.waitFor("Just in");
    const { code, stdout } = await watching.stop("SIGINT");
    const [[ref, author, , kind, summary], ...more] = rows(stdout.trim());
    assert.deepEqual([code, ref, author, kind, summary, more], [
      0,
      message,
      bob.did,
      "message",
      "[Ship it] wrote: Just in",
      [],
    ]);
  });

  await t.step("anyone can read a public space, into the --data-dir given", async () => {
    const stranger = new Machine();
    const elsewhere = join(stranger.home, "elsewhere");
    assert.match(await stranger.ok(words`--data-dir ${elsewhere} goal show ${goal}`), /^Ship it/);
    assert.equal(await stranger.ok(words`space list`), "");
    assertRefusal(
      await stranger.radial(words`space join ${`${uriOf(space)}x`} --data-dir ${elsewhere}`),
      /no public space/,
      1,
    );
    assert.equal(rows(await stranger.ok(words`space list --data-dir ${elsewhere}`)).length, 1);
    assertRefusal(await alice.run`goal show ${project}`, /is a project/, 2);
  });

  await t.step("the stored default space opens, and a newer format is left untouched", async () => {
    const file = join(bob.machine.dataDir, "default-space.json");
    copyFileSync(new URL("../fixtures/default-space-1.json", import.meta.url), file);
    await bob.ok`space use Acme`;
    assert.equal(JSON.parse(readFileSync(file, "utf8")).space, place.space);
    writeFileSync(file, '{"version": 2}');
    assertRefusal(await bob.run`space use Acme`, /newer/, 1);
    assert.equal(readFileSync(file, "utf8"), '{"version": 2}');
  });

  await t.step(
    "with a PDS down, reads show what is known and say so, and its writes fail",
    async () => {
      await using pds = await startPds();
      const carol = await Person.loggedIn(pds, "carol");
      await alice.ok`member add ${carol.did}`;
      await carol.ok`goal create --project ${project} --title ${"From Carol"}`;
      await alice.ok`goal list`;
      await pds.stop();
      const { code, stdout, stderr } = await alice.run`goal list`;
      assert.equal(code, 0);
      assert.match(stdout, /From Carol/);
      assert.match(stderr, /^Could not read (carol|did:).*out of date.*\n$/);
      assert.equal((await alice.run`goal list --offline`).stderr, "");
      const failed = await carol.run`goal create --title Lost`;
      assertRefusal(failed, new RegExp(new URL(pds.url).host), 1);
      assert.doesNotMatch(await carol.ok`goal list --offline`, /Lost/);
    },
  );

  await t.step("a JSON list is whole, or its last item says that there are more", async () => {
    const value = { ...place, title: "One of many", body: "" };
    for (let n = 0; n < 30; n++) await bob.put(`${NS}goal`, value);
    const marks = (goals) => goals.map(({ more }) => more);
    assert.deepEqual(marks(await alice.json`goal list`), Array(34).fill(undefined));
    assert.deepEqual(marks(await alice.json`goal list --offline -L 2`), [undefined, true]);
  });
});
