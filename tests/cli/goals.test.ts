import assert from "node:assert/strict";
import { foundTeam, pinOf, rows, uriOf, words } from "./team.ts";

Deno.test("spaces, projects, goals and views", async (t) => {
  const { alice, bob, space, project, goal } = await foundTeam();
  const labels = async (ref: string) => (await alice.record(ref)).labels;
  const titles = (text: string) => rows(text).map((row) => row[3]).sort();

  await t.step("a new space has the built-in types", async () => {
    assert.deepEqual(
      rows(await bob.ok`type list --space ${space}`).map((row) => row.slice(0, 3).join(" ")).sort(),
      [
        "adr project append-only",
        "architecture project living",
        "architecture-inventory project living",
        "conventions project living",
        "fdr project append-only",
        "glossary project living",
        "implementation goal versioned",
        "plan goal versioned",
      ],
    );
  });

  await t.step("an admin defines a type, but never review or answer", async () => {
    await alice.ok`type create --name runbook --scope project --instructions ${"List the steps."}`;
    assert.match(await bob.ok`type show runbook`, /scope: +project[^]*List the steps\./);
    await alice.refused(/review/, words`type create --name review --instructions x`);
    await alice.refused(/answer/, words`type create --name answer --instructions x`);
    await bob.refused(/admin/, words`type create --name mine --instructions x`);
  });

  await t.step("--set writes the whole set, tidied, and an empty one clears it", async () => {
    const set = await alice
      .ok`goal label --goal ${goal} --set ${" Bug,  needs   design ,bug,,BUG"}`;
    assert.deepEqual(await labels(set), ["Bug", "needs design"]);
    assert.deepEqual(await labels(await alice.ok`goal label --goal ${goal} --set ${""}`), []);
  });

  await t.step(
    "a later set replaces an earlier one, and --add and --remove start from it",
    async () => {
      await alice.ok`goal label ${goal} --set a,b`;
      await bob.ok`goal label ${goal} --set c,bug`;
      assert.deepEqual(await labels(await alice.ok`goal label ${goal} --add ui --remove C`), [
        "bug",
        "ui",
      ]);
    },
  );

  await t.step(
    "labels past a bound are refused, counted in characters as people see them",
    async () => {
      const many = (count: number) => Array.from({ length: count }, (_, i) => `l${i}`).join();
      await alice.refused(/20/, words`goal label ${goal} --set ${many(21)}`);
      await alice.refused(/100/, words`goal label ${goal} --set ${"x".repeat(101)}`);
      const longest = "👍🏽".repeat(100);
      await alice.ok`goal label ${goal} --set ${`${many(17)},${longest},bug,ui`}`;
      assert.ok((await bob.json`goal show ${goal}`).goal.labels.includes(longest));
    },
  );

  await t.step("--origin takes an exact version of a record in any lexicon", async () => {
    const foreign = await bob.put("com.example.issue", { anything: [1] }, "one");
    const imported = await alice.ok`goal create --title Imported --origin ${foreign}`;
    assert.deepEqual((await alice.record(imported)).origin, pinOf(foreign));
    await alice.refused(/CID/, words`goal create --title x --origin ${uriOf(foreign)}`);
    await bob.put("com.example.issue", { anything: [2] }, "one");
    await alice.refused(/version/, words`goal create --title x --origin ${foreign}`);
    await alice.refused(
      /no public record/,
      words`goal create --title x --origin ${foreign.replace("/one#", "/two#")}`,
    );
  });

  await t.step("goals close and reopen, by title", async () => {
    await bob.refused(/one of Ship it \(/, words`goal close ship`);
    await bob.ok`goal close ${"ship IT"} --disposition abandoned`;
    assert.deepEqual(titles(await alice.ok`goal list`), ["Imported"]);
    await alice.ok`goal reopen ${"Ship it"}`;
    await alice.ok`goal close Imported`;
    assert.deepEqual(titles(await alice.ok`goal list --offline`), ["Ship it"]);
  });

  await t.step("an ambiguous name lists the candidates, and a short id settles it", async () => {
    await alice.ok`project create --name site --git-url https://example.com/site`;
    await alice.refused(/--project .*app.*site/, words`goal create --title x`, { code: 2 });
    await alice.ok`goal create --project SITE --title ${"Ship it"}`;
    const ids = (await alice.json`goal list --offline`).map((it) => it.id);
    await alice.refused(
      new RegExp(`(?=.*${ids[0]})(?=.*${ids[1]})`),
      words`goal close ${"Ship it"}`,
    );
    await alice.ok`goal label ${ids[0].slice(0, 6)} --add bug`;
  });

  await t.step("a view holds goals with every label, in its state and project", async () => {
    const inView = async () =>
      rows(await alice.ok`goal list --offline --view mine`).map((row) => row[2]).sort();
    await alice.ok`view save --space ${space} --name mine --label bug`;
    assert.deepEqual(await inView(), ["app", "site"]);
    await alice.ok`view save --space ${space} --name mine --label bug --label ui`;
    assert.deepEqual(await inView(), ["app"]);
    await alice.ok`view save --space ${space} --name mine --state all --project ${project}`;
    assert.deepEqual(await inView(), ["app", "app"]);
  });

  await t.step("views are keyed by author and name, and deleting writes a tombstone", async () => {
    await bob.ok`view save --name mine --state ended`;
    assert.deepEqual(titles(await bob.ok`goal list --offline --view mine`), ["Imported"]);
    assert.equal(rows(await alice.ok`view list`).length, 2);
    assert.equal((await alice.json`view show mine --offline`).author, alice.did);
    const tombstone = await alice.ok`view delete --space ${space} --name mine`;
    assert.equal((await alice.record(tombstone)).deleted, true);
    assert.deepEqual((await bob.json`view list`).map((it) => it.author), [bob.did]);
  });

  await t.step("a project is edited by an admin or its author", async () => {
    await alice
      .ok`project edit app --check ${"test=npm test"} --check ${"CI=1 make"} --auto-review plan`;
    const { checks, autoReview } = await bob.json`project show app`;
    assert.deepEqual(checks, [{ name: "test", command: "npm test" }, {
      name: "CI=1 make",
      command: "CI=1 make",
    }]);
    assert.deepEqual(autoReview, ["plan"]);
    await bob.refused(/admin/, words`project edit app --name mine`);
    await alice.ok`project edit app --check ${""}`;
    assert.doesNotMatch(await alice.ok`project show app --offline`, /Checks/);
  });

  await t.step("a list that is cut short says so on stderr", async () => {
    const { stdout, stderr } = await alice.run`goal list --offline --state all --limit 2`;
    assert.equal(rows(stdout.trim()).length, 2);
    assert.match(stderr, /--limit/);
  });

  await t.step(
    "--no-builtins seeds nothing, and a ref picks its space whatever the default",
    async () => {
      const bare = await alice.json`space create --name Bare --no-builtins`;
      assert.deepEqual([bare.ref, bare.types], [`${bare.uri}#${bare.cid}`, []]);
      assert.equal(await alice.ok`type list`, "");
      assert.match(await alice.ok`goal show ${goal} --offline`, /^Ship it\n/);
      const elsewhere = await alice.ok`project create --git-url https://example.com/other.git`;
      await alice.refused(
        /space/,
        words`request create --type plan --goal ${goal} --project ${elsewhere}`,
      );
      await alice.ok`space use acme`;
      assert.deepEqual(
        rows(await alice.ok`space list`).map((row) => `${row[1]} ${row[4]}`).sort(),
        ["Acme default", "Bare -"],
      );
    },
  );
});
