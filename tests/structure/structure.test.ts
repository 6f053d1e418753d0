import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build, stop } from "esbuild";
import { GENERATED, generateLexicons } from "../../scripts/generate-lexicons.ts";
import { ROOT } from "../../rig/cache.ts";
import { findCycles, modulesIn, parseModule, SHIPPED } from "./modules.ts";

const MAX_LINES = 350;
const MAY_IMPORT = {
  cli: ["cli", "core", "lexicons"],
  daemon: ["daemon", "core", "lexicons"],
  sidecar: ["sidecar", "core", "lexicons"],
  web: ["web", "cli", "core", "lexicons"],
  site: ["site", "web", "core", "lexicons"],
  core: ["core", "lexicons"],
  lexicons: ["lexicons"],
};

const shipped = modulesIn(...SHIPPED);
const everything = [...shipped, ...modulesIn("scripts", "rig", "tests")];
const folderOf = (path) => path.split("/")[0];
const matching = (modules, pattern) =>
  modules.filter(({ text }) => pattern.test(text)).map(({ path }) => path);

Deno.test("imports point from the programs to core to the lexicons", () => {
  const folders = [...SHIPPED, "scripts", "rig", "tests", ".."];
  const wrong = shipped.flatMap(({ path, imports }) =>
    imports
      .filter((to) => folders.includes(folderOf(to)))
      .filter((to) => !MAY_IMPORT[folderOf(path)].includes(folderOf(to)))
      .map((to) => `${path} → ${to}`)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("shipped code names no file of the scripts, the rig or the tests, even to run it", () => {
  const naming = /["'`](\.\.?\/)*(scripts|rig|tests)\/[\w/.-]+\.(ts|tsx|mjs|sh)["'`]/;
  assert.match('join(import.meta.dirname, "../../scripts/build.ts")', naming);
  assert.deepEqual(matching(shipped, naming), []);
});

Deno.test("nothing outside tests/ imports from it", () => {
  const wrong = everything.filter(({ path }) => folderOf(path) !== "tests")
    .flatMap(({ path, imports }) =>
      imports.filter((to) => folderOf(to) === "tests").map((to) => `${path} → ${to}`)
    );
  assert.deepEqual(wrong, [], "move what they share into rig/");
});

Deno.test("no module imports itself, however indirectly", () => {
  assert.deepEqual(findCycles(everything), []);
});

Deno.test("a cycle is found through plain, type and lazy imports", () => {
  const modules = [
    parseModule("core/a.ts", 'import "./x/b.ts";'),
    parseModule("core/x/b.ts", 'import type {\n  C,\n} from "../c.ts";'),
    parseModule("core/c.ts", 'const { a } = await import(\n  "./a.ts"\n);'),
  ];
  assert.deepEqual(findCycles(modules), ["core/a.ts → core/x/b.ts → core/c.ts → core/a.ts"]);
});

Deno.test("shipped code uses no API that only one runtime has", () => {
  assert.deepEqual(matching(shipped, /\b(Deno|Bun)\.[a-zA-Z]/), []);
});

Deno.test("the fold and all that it imports bundle for a browser", async () => {
  const entryPoints = modulesIn("core/fold").map(({ path }) => path);
  const options = { absWorkingDir: ROOT, outdir: "out", write: false, logLevel: "silent" };
  const bundling = build({ ...options, entryPoints, bundle: true, format: "esm" });
  assert.equal((await bundling.finally(stop)).outputFiles.length, entryPoints.length);
});

// Tests are not type-checked, so a moved file would otherwise show only in the whole suite.
Deno.test("each file and name that a test or a script imports is there", async () => {
  const entryPoints = modulesIn("scripts", "tests").map(({ path }) => path);
  const options = { absWorkingDir: ROOT, outdir: "out", write: false, logLevel: "silent" };
  const linking = { bundle: true, splitting: true, format: "esm", packages: "external" };
  const { errors } = await build({ ...options, ...linking, entryPoints, platform: "node" })
    .catch((failure) => failure).finally(stop);
  assert.deepEqual(errors.map(({ location, text }) => `${location?.file}: ${text}`), []);
});

Deno.test(`no file is longer than ${MAX_LINES} lines`, () => {
  const long = everything.filter(({ text }) => text.trimEnd().split("\n").length > MAX_LINES);
  assert.deepEqual(long.map(({ path }) => path), []);
});

Deno.test("no file casts its types away or leaves a note of unfinished work", () => {
  assert.deepEqual(matching(everything, /\bas\sany\s*[;,)\]}]|(\/\/|\*)\s*(TO.?DO|FIX.?ME)\b/), []);
});

Deno.test("the generated types match the lexicons", () => {
  const committed = readdirSync(GENERATED)
    .map((name) => [name, readFileSync(join(GENERATED, name), "utf8")]);
  assert.deepEqual(new Map(committed), generateLexicons(), "run `deno task generate`");
});

// Two versions merge their declarations, and `deno check` then fails by the order of its files.
Deno.test("the lockfile holds one version of Node's types", () => {
  const { npm } = JSON.parse(readFileSync(join(ROOT, "deno.lock"), "utf8"));
  const versions = Object.keys(npm).filter((name) => name.startsWith("@types/node@"));
  assert.equal(versions.length, 1, `point deno.lock at just one of ${versions.join(", ")}`);
});
