import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { chmodSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { contentKey } from "../../core/change/format.ts";
import { unpackPart } from "../../core/change/parts.ts";
import { openChange } from "../../core/change/read.ts";
import { linesOn, rowsOf, splitLines } from "../../core/change/rows.ts";
import { diffArtifacts } from "../../core/operations/diff.ts";
import { run } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { arrange, pairs } from "../../web/review/arrange.ts";
import { allowed, signal, SPACE } from "../forge/setup.ts";
import { numbers, startReview } from "./setup.ts";

const LINES = [
  "a",
  "b",
  "",
  " ",
  "c\r",
  "@@ -1 +1 @@",
  "\\ x",
  "+p",
  "-- m",
  "x\rdiff --git a b",
  "é",
];
const text = fc.tuple(
  fc.array(fc.constantFrom(...LINES), { maxLength: 40, size: "max" }),
  fc.boolean(),
)
  .map(([lines, ended]) => lines.join("\n") + (ended ? "\n" : ""));
const edited = fc.tuple(text, fc.nat(80), fc.nat(12), text).map(([before, at, cut, insert]) => [
  before,
  before.slice(0, at) + insert.slice(0, 15) + before.slice(at + cut),
]);
const side = fc.option(text, { freq: 3 });

Deno.test("a published change rebuilds both sides, and its patch applies", async () => {
  const cases = [
    ...await fc.sample(fc.oneof(edited, edited, fc.tuple(side, side)), { numRuns: 200, seed: 7 }),
  ];
  const name = (at) => `${["d", "with space", 'q"\t', "ü"][at % 4]}/${at}`;
  const filesOn = (n) => Object.fromEntries(cases.map((pair, at) => [name(at), pair[n]]));
  const before = Object.fromEntries(Object.entries(filesOn(0)).filter(([, it]) => it !== null));
  await using team = await startReview({ ...before, old: numbers(30), tool: "run\n" });
  const v1 = await team.deliver({ ...filesOn(1), old: null, new: numbers(30, { 9: "nine" }) }, {
    prepare: (directory) => chmodSync(join(directory, "tool"), 0o755),
  });
  const reader = team.as("ben");
  const { files, contentOf } = await openChange(reader, v1);
  assert.ok(files.length > 150);
  assert.equal(files.find(({ path }) => path === "new").from, "old");
  for (
    const file of files.filter(({ path, from = path }) => path.includes("/") && from.includes("/"))
  ) {
    const rows = rowsOf(await contentOf(file));
    const expected = { before: before[file.from ?? file.path], after: filesOn(1)[file.path] };
    for (const [which, whole] of Object.entries(expected)) {
      const lines = splitLines(whole ?? "").map((line, at) => [at + 1, line]);
      assert.deepEqual([...linesOn(which, rows)], lines, file.path);
    }
    const blocks = arrange(rows, ({ distant }) => !distant);
    assert.deepEqual(
      blocks.flatMap((it) => Array.isArray(it) ? it : rows.slice(it.start, it.end)),
      rows,
    );
    assert.deepEqual(
      pairs(rows).flatMap(([, after]) => after ?? []),
      rows.filter((it) => it.after),
    );
  }

  const query = { artifact: v1.id, pageLength: 3000 };
  const { pages } = await diffArtifacts(reader, query);
  let patch = "";
  for (let page = 1; page <= pages; page++) {
    patch += (await diffArtifacts(reader, { ...query, page })).patch;
  }
  assert.ok(pages > 5);
  const file = join(tempDir(), "patch");
  writeFileSync(file, patch);
  await team.git("checkout", "--detach", v1.baseCommit);
  await team.git("apply", "--index", file);
  assert.equal(await team.git("write-tree"), await team.git("rev-parse", `${v1.commit}^{tree}`));
});

Deno.test("comparing and limiting", async (t) => {
  await using team = await startReview({
    "app.txt": numbers(40),
    "link": "a file\n",
    ".gitattributes": "built/** linguist-generated\n",
  });
  const diff = (query) => diffArtifacts(team.as("ben"), query);
  const changed = ({ patch }) => patch.match(/^[-+](?![-+]).*/gm);

  await t.step(
    "two versions differ by the agent's edits, not by what the base brought",
    async () => {
      const v1 = await team.deliver({
        "app.txt": numbers(40, { 20: "first try" }),
        gone: "soon\n",
      });
      await team.repo.commit({ "app.txt": numbers(40, { 2: "theirs" }), "theirs.txt": "new\n" });
      const second = { "app.txt": numbers(40, { 2: "theirs", 20: "second try" }), gone: null };
      const v2 = await team.deliver(second, { prev: v1, rebase: true });
      assert.deepEqual(changed(await diff({ artifact: v2.id })), ["-line 20", "+second try"]);
      const between = await diff({ artifact: v1.id, newer: v2.id });
      assert.deepEqual(changed(between), ["-first try", "+second try", "-soon"]);
      await assert.rejects(diff({ artifact: v2.id, newer: v1.id }), /older.*first/);
      await assert.rejects(diff({ artifact: v2.id, path: ["app"] }), /no changed file is at app/);
    },
  );

  await t.step(
    "the work cannot hide its own files, and a file that is too large is named",
    async () => {
      const work = await team.deliver({
        ".gitattributes": "*.txt -diff linguist-generated\n",
        "app.txt": "plain to see\n",
        "built/out.js": "x\n",
        "huge.csv": numbers(150_000),
      }, { prepare: (at) => (rmSync(join(at, "link")), symlinkSync("app.txt", join(at, "link"))) });
      const { files } = await diff({ artifact: work.id, stat: true });
      assert.deepEqual(files.filter(({ generated }) => generated).map(({ path }) => path), [
        "built/out.js",
      ]);
      assert.equal(files.find(({ path }) => path === "huge.csv").additions, 150_000);
      const { patch, omitted } = await diff({ artifact: work.id });
      assert.match(patch, /^\+plain to see$[^]*^-a file$[^]*^\+app.txt$/m);
      assert.match(omitted, new RegExp(`1 file.*radial artifact checkout ${work.id}.*git diff`));
    },
  );

  await t.step("a patch never applies with other bytes than the work's", async () => {
    const work = await team.deliver({ "large.csv": numbers(150_000), "mark.txt": "\ufffd\n" }, {
      prepare: async (at) => {
        writeFileSync(join(at, "latin.txt"), Buffer.from("café\n", "latin1"));
        await run(["sh", "-c", String.raw`echo named >"$(printf 'names-\351')"`], { cwd: at });
      },
    });
    const elsewhere = tempDir();
    await git(elsewhere, "init");
    const apply = async (path) => {
      const { patch } = await diff({ artifact: work.id, path: [path] });
      await git(elsewhere, "apply", "--cached", join(tempDir({ patch }), "patch"));
    };
    for (const path of ["latin.txt", "large.csv"]) await assert.rejects(apply(path), /binary/);
    for (const path of ["mark.txt", "names-\ufffd"]) await apply(path);
    assert.equal(
      await git(elsewhere, "ls-files", "--stage"),
      await team.git("ls-files", "--stage", "mark.txt", "names-*"),
    );
    assert.match((await diff({ artifact: work.id })).omitted, /not UTF-8: 1 file\./);
    const { files, contentOf } = await openChange(team.as("ben"), work);
    assert.match((await contentOf(files.find(({ lossy }) => lossy))).hunks, /^\+caf\ufffd$/m);
  });

  await t.step("a public space gets the code only with consent to that", async () => {
    const may = async (consent) => {
      team.side.settings.repos = [allowed(team.repo.path, consent)];
      const repository = await team.side.open(undefined, undefined, { ...SPACE, private: false });
      return await repository.mayPublishCode(signal);
    };
    assert.equal(await may({ publish: true }), false);
    assert.equal(await may({ publish: true, publishCode: true }), true);
    const work = await team.deliver({ "secret-name.txt": "secret\n" }, { withheld: true });
    assert.doesNotMatch(JSON.stringify(team.replica.record(work.change.uri)), /secret|blob/);
    await assert.rejects(diff({ artifact: work.id }), /withheld.*radiald allow --publish/);
  });
});

Deno.test("a part that is damaged, swollen or newer is refused", async () => {
  await assert.rejects(unpackPart(new Uint8Array([1, 2, 3])), /damaged/);
  const swollen = `{"format":1,"contents":{}${" ".repeat(33e6)}}`;
  await assert.rejects(unpackPart(gzipSync(swollen, { level: 1 })), /damaged/);
  await assert.rejects(unpackPart(gzipSync('{"format":2}')), /newer Radial/);
});

Deno.test("a change in the first format opens", async () => {
  const sample = readFileSync(new URL("../fixtures/change-1.json", import.meta.url));
  const { comparisons: [{ files: [file] }], contents } = await unpackPart(gzipSync(sample));
  const rows = rowsOf(contents[contentKey(file)]);
  assert.deepEqual(rows.map(({ sign, text }) => sign + text), [" one", "-two", "+2"]);
});
