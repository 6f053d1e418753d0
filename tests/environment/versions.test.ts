import assert from "node:assert/strict";
import * as fc from "fast-check";
import satisfies from "semver/functions/satisfies.js";
import { partsOf } from "../../core/environment/describe.ts";
import { condaRange, rangeOf } from "../../core/environment/versions.ts";
import { drawBlueprint, TURN_IMAGE } from "../../daemon/environment/blueprint.ts";

function draw(files) {
  const texts = new Map(Object.entries(files));
  const entries = new Map([...texts.keys()].map((path) => [path, { id: path, mode: "100644" }]));
  const place = { settings: {}, kind: "radial", image: TURN_IMAGE, platform: "linux" } as const;
  return drawBlueprint({ files: { entries, texts }, ...place });
}
const requiring = (range) => ({ "pyproject.toml": `[project]\nrequires-python = "${range}"` });
const named = (files) =>
  partsOf(draw(files).plan).filter(({ kind }) => kind === "omitted").map(({ what }) => what);

Deno.test("no range that is tried has a version that the manifest excludes", () => {
  for (
    const [range, first, excluded] of [
      [">=3.10, !=3.13.*", "3.12.1", "3.13.2"],
      [">=3.10,!=3.13.1", "3.13.2", "3.13.1"],
      ["!= 3.13", "3.13.1", "3.13.0"],
      [">=3.8,!=3.9.1,<3.12", "3.9.2", "3.9.1"],
      ["~2.7 || ^3.6, !=3.13.*", "2.7.18", "3.13.0"],
      [">=2.7, !=3.0.*, !=3.1.*, !=3.2.*, !=3.3.*, !=3.4.*", "3.13.0", "3.3.7"],
    ]
  ) {
    const { ranges } = draw(requiring(range)).plan.tools[0];
    assert.ok(satisfies(first, ranges[0]), range);
    assert.ok(!ranges.some((tried) => satisfies(excluded, tried)), range);
  }
  assert.equal(condaRange(rangeOf("python", "!=3.13.*")), "<3.13.0a0|>=3.14.0");
  assert.ok(!satisfies("3.9.0", rangeOf("python", "==3.9.*,!=3.9.*")));
});

Deno.test("exclusions rule out what they name and nothing else", () => {
  const part = fc.nat(5);
  const exclusion = fc.tuple(part, fc.option(part, { nil: "*" }));
  fc.assert(
    fc.property(fc.array(exclusion, { maxLength: 12 }), part, part, (list, minor, patch) => {
      const range = rangeOf("python", [">=3.1", ...list.map(([a, b]) => `!=3.${a}.${b}`)].join());
      const excluded = list.some(([a, b]) => a === minor && (b === "*" || b === patch));
      assert.equal(satisfies(`3.${minor}.${patch}`, range), minor >= 1 && !excluded);
    }),
    { seed: 13 },
  );
});

Deno.test("each file that gets another version than it asks for is named", () => {
  assert.deepEqual(
    named({ ".nvmrc": "20", "a/.nvmrc": "16", "b/.node-version": "16", "c/.nvmrc": "20" }),
    [["a", ".nvmrc"], ["b", ".node-version"]].map(([folder, file]) =>
      `${folder}/${file} asks for node 16, but checks and other commands in ${folder} find ` +
      "node 20 on PATH, which .nvmrc asks for"
    ),
  );
  const broken = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`m${at}/go.mod`, ""]));
  for (
    const [file, text, asked] of [
      ["rust-toolchain.toml", '[toolchain]\nchannel = "nightly"', "rust nightly"],
      ["api/rust-toolchain", "beta", "rust beta"],
      [".python-version", "pypy3.10-7.3.17", "python pypy3.10-7.3.17"],
      ["runtime.txt", "pypy3.9-7.3.11", "python pypy3.9-7.3.11"],
    ]
  ) {
    const [first] = named({ ...broken, "requirements.txt": "", [file]: text });
    assert.ok(first.startsWith(`${file} asks for ${asked}, which is not a numbered`), first);
  }
});

Deno.test("a subfolder installs with its own Node, although the image has that version", () => {
  const files = { ".nvmrc": "20", "a/.nvmrc": "24", "a/package.json": '{"workspaces": []}' };
  const { toolchains, setup } = draw(files);
  const own = toolchains.find(({ tools }) => tools[0].version === "24");
  assert.ok(setup.script.includes(`export PATH=/opt/radial/tools/${own.key}/path`));
});
