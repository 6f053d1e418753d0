import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import satisfies from "semver/functions/satisfies.js";
import { planEnvironment } from "../../core/environment/detect.ts";
import { readFiles } from "../../core/environment/files.ts";
import { EnvironmentError } from "../../core/environment/folder.ts";
import { condaRange } from "../../core/environment/versions.ts";
import { decidesInstall } from "../../daemon/environment/setup-key.ts";
import { toolchainsFor } from "../../daemon/environment/toolchain.ts";
import { createRepository } from "../../rig/git.ts";

function plan(files, settings = {}) {
  const texts = new Map(Object.entries(files));
  const entries = new Map([...texts.keys()].map((path) => [path, { id: path, mode: "100644" }]));
  return planEnvironment({ entries, texts }, settings);
}
const tools = (files, settings) =>
  plan(files, settings).tools.map(({ name, ranges, source }) => `${name} ${ranges} ${source}`);
const installs = (files, settings) =>
  plan(files, settings).installs.map(({ folder, command }) => `${folder}: ${command}`);
const PACKAGE = '{"dependencies": {"a": "1"}}';

Deno.test("each kind of file gives its tool's version", () => {
  for (
    const [file, text, expected] of [
      [".python-version", "# pinned\n 3.12.4 \n3.11\n", "python 3.12.4,3.12"],
      ["pyproject.toml", '[project]\nrequires-python = ">=3.10"', "python 3.13,>=3.10"],
      ["pyproject.toml", '[project]\nrequires-python = "==3.11.*"', "python 3.11.*"],
      ["pyproject.toml", '[project]\nrequires-python = "~=3.9.2"', "python ~3.9.2"],
      [".nvmrc", "v20.11.1", "node v20.11.1,20"],
      [".nvmrc", "lts/Iron", "node 20"],
      ["package.json", '{"engines": {"node": ">= 18"}}', "node 24,>= 18"],
      [
        "go.mod",
        "module m\ngo 1.22.3\ntoolchain go1.23.1",
        "go >=1.23.0 <1.24.0-0 >=1.23.1,>=1.23.1",
      ],
      ["go.mod", "module m\ngo 1.22", "go 1.22,>=1.22"],
      ["go.mod", "module m\ngo 1.12", "go >=1.12"],
      ["rust-toolchain", "1.80.0", "rust 1.80.0,1.80"],
      ["rust-toolchain.toml", '[toolchain]\nchannel = "stable"', "rust *"],
      ["Cargo.toml", '[package]\nrust-version = "1.70"', "rust >=1.70"],
      [".tool-versions", "golang 1.21.5 # why", "go 1.21.5,1.21"],
      [".tool-versions", "java temurin-17.0.9+9", "java 17.0.9,17"],
      ["mise.toml", '[tools]\nruby = ["3.3", "3.2"]', "ruby 3.3"],
      [".java-version", "1.8", "java 8"],
      ["pom.xml", "<project><java.version>21</java.version></project>", "java 21"],
      ["build.gradle.kts", "jvmToolchain(11)", "java 11"],
      ["Gemfile", 'ruby "~> 3.2.0"', "ruby ~3.2.0"],
      [".ruby-version", "ruby-3.1.2", "ruby 3.1.2,3.1"],
      ["composer.json", '{"require": {"php": "^7.4|~8.0"}}', "php ^7.4||^8.0"],
      ["CMakeLists.txt", "", "cmake *"],
      ["src/Main.java", "", "java 21,*"],
    ]
  ) assert.equal(tools({ [file]: text })[0], `${expected} ${file}`);
  assert.deepEqual(tools({ "README.md": "", "main.c": "" }), []);
});

Deno.test("a version file outranks a manifest, and the project's settings both", () => {
  const files = { ".nvmrc": "20", "package.json": '{"engines": {"node": "22"}}' };
  assert.deepEqual(tools(files), ["node 20 .nvmrc"]);
  assert.deepEqual(tools(files, { tools: ["Node@18"] }), ["node 18 the project's settings"]);
  assert.deepEqual(tools(files, { tools: ["node"] }), ["node 20 .nvmrc"]);
  assert.deepEqual(tools(files, { tools: ["node@none"] }), []);
});

Deno.test("folders share a version where they can, and keep their own where they cannot", () => {
  const found = plan({
    "package.json": '{"engines": {"node": ">=18"}}',
    "api/.nvmrc": "20",
    "old/.nvmrc": "16",
    "examples/x/.nvmrc": "nonsense",
    "tests/fixtures/package.json": "{",
  }).tools;
  assert.deepEqual(found.map(({ ranges, folders }) => [ranges, folders]), [
    [["20"], undefined],
    [["16"], ["old"]],
  ]);
});

Deno.test("the lockfile picks the installer, and a workspace is installed once", () => {
  for (
    const [files, expected] of [
      [{ "package.json": PACKAGE }, ".: npm install --no-package-lock"],
      [
        { "package.json": PACKAGE, "package-lock.json": "", "a/package.json": PACKAGE },
        ".: npm ci",
      ],
      [
        { "package.json": PACKAGE, "yarn.lock": "", ".yarnrc.yml": "" },
        ".: yarn install --immutable",
      ],
      [{ "w/package.json": PACKAGE, "w/bun.lock": "" }, "w: bun install --frozen-lockfile"],
      [{ "deno.json": "{}", "deno.lock": "" }, ".: deno install --frozen"],
      [{ "pyproject.toml": "", "uv.lock": "" }, ".: uv sync --frozen --python .venv/bin/python"],
      [{ "pyproject.toml": "", "poetry.lock": "" }, ".: poetry install --no-interaction"],
      [{ "requirements.txt": "a" }, ".: uv pip install -r requirements.txt"],
      [{ "Cargo.toml": "", "Cargo.lock": "", "a/Cargo.toml": "" }, ".: cargo fetch"],
      [{ "api/go.mod": "module m\nrequire x v1" }, "api: go mod download"],
      [{ "Gemfile": "" }, ".: bundle install"],
    ]
  ) assert.deepEqual(installs(files), [expected]);
  const pnpm = { "package.json": PACKAGE, "pnpm-lock.yaml": "lockfileVersion: '6.0'" };
  assert.equal(tools(pnpm)[1], "pnpm 8 pnpm-lock.yaml");
  assert.deepEqual(installs(pnpm, { setup: "make" }), []);
});

Deno.test("what cannot be understood is refused by its file's name", () => {
  for (
    const [files, said, settings] of [
      [{ "package.json": '{\n"a" 1}' }, /package.json is malformed \(.* line 2/],
      [{ "pyproject.toml": "[project" }, /pyproject.toml is malformed/],
      [{ "go.mod": "go 1.22" }, /go.mod is malformed/],
      [{ "pom.xml": "<project>" }, /pom.xml is malformed/],
      [{ ".tool-versions": "node" }, /.tool-versions is malformed \(node has no version/],
      [{}, /settings asks for rust nightly, which is not/, { tools: ["rust@nightly"] }],
      [{}, /settings, "mongo" is not a service/, { services: ["mongo"] }],
      [{}, /RADIAL_URL is set by Radial/, { env: [{ name: "RADIAL_URL", value: "" }] }],
    ]
  ) assert.throws(() => plan(files, settings), said);
});

Deno.test("what a repository may rightly hold is named, and the rest is still planned", () => {
  const many = Array.from({ length: 40 }, (_, at) => `tool${at} 1\n`).join("");
  for (
    const [files, said, last] of [
      [
        { "rust-toolchain": "nightly-2024-01-01" },
        /^rust-toolchain asks for rust nightly/,
        "rust *",
      ],
      [
        {
          ".python-version": "my-venv",
          "pyproject.toml": '[project]\nrequires-python = "~=3.9.2"',
        },
        /^.python-version asks for python my-venv, .* another version is used/,
        "python ~3.9.2",
      ],
      [{ ".tool-versions": "--channel=x 1\ngo 1.22" }, /cannot be a package's name/, "go 1.22"],
      [{ ".tool-versions": `${many}go 1.22` }, /tool39 1, which is past the limit/, "go 1.22"],
      [{ ".nvmrc": "22", "web/package.json": "{" }, /^web\/package.json is malformed/, "node 22"],
      [{ "go.mod": "module m", "site/go.mod": "" }, /^site\/go.mod is malformed/, "go *"],
    ]
  ) {
    const { omitted, tools } = plan(files);
    assert.match(omitted.join(), said);
    assert.equal(`${tools.at(-1).name} ${tools.at(-1).ranges}`, last);
  }
});

Deno.test("a turn needs only the root's languages and what the settings name", () => {
  const files = {
    "mise.toml": '[tools]\npython = "3.12"\nhk = "latest"\n"cargo:insta" = { os = ["linux"] }',
    "package.json": '{"devDependencies": {"playwright": "1"}}',
    "tools/.ruby-version": "2.1.0",
  };
  const { tools } = plan(files, { tools: ["numpy"] });
  const needed = tools.filter(({ optional }) => !optional).map(({ name }) => name);
  assert.deepEqual(needed, ["numpy", "python", "node"]);
  assert.deepEqual(
    toolchainsFor(tools, "linux").map(({ tools }) => tools.map(({ name }) => name).join("+")),
    ["python+numpy", "hk", "insta", "node", "chromium", "ruby"],
  );
});

Deno.test("nothing is installed that cannot work or has nothing to install", () => {
  const files = {
    "package.json": PACKAGE,
    "app/android/build.gradle": "",
    "support/build.gradle": "apply plugin: 'com.android.library'",
    "lib/theme_template/Gemfile": "",
    "{{cookiecutter.name}}/requirements.txt": "a",
    "pyproject.toml": "",
    "cases/one/pyproject.toml": '[project]\nname = "one"',
    "cases/one/uv.lock": "",
    "Cargo.toml": "",
  };
  assert.deepEqual(installs(files, { tools: ["rust@none"] }), [".: npm install --no-package-lock"]);
});

Deno.test("the test command follows the tests that lie near the manifest", () => {
  const offered = (path) => plan({ "pyproject.toml": "", "Cargo.toml": "", [path]: "" }).test;
  assert.equal(offered("tests/test_a.py"), "python -m unittest");
  assert.equal(offered("backend/tests/conftest.py"), "pytest");
  assert.equal(offered("crates/lint/resources/test_a.py"), "cargo test");
});

Deno.test("Gradle's wrapper gets a JDK that it starts on", () => {
  for (const [gradle, jdk] of [["4.10.3", "8"], ["6.9", "11"], ["8.4", "17"], ["8.10", "21,*"]]) {
    const wrapper = `distributionUrl=https\\://example.test/gradle-${gradle}-bin.zip`;
    const files = { "build.gradle": "", "gradle/wrapper/gradle-wrapper.properties": wrapper };
    assert.equal(tools(files)[0], `java ${jdk} build.gradle`);
  }
});

Deno.test("an install that copies or compiles the sources is not shared with a check", () => {
  for (
    const [files, builds] of [
      [{ "requirements.txt": "a==1\nb @ https://example.test/b.whl" }, false],
      [{ "requirements.txt": "./lib" }, true],
      [{ "dev-requirements.txt": "." }, true],
      [{ "pyproject.toml": "[tool.uv.sources]\na = { workspace = true }", "uv.lock": "" }, true],
      [{ "pyproject.toml": '[tool.poetry.dependencies]\na = { path = "a" }' }, true],
      [{ "package.json": PACKAGE }, false],
      [{ "package.json": '{"dependencies": {"a": "file:a"}}' }, true],
      [{ "package.json": '{"dependencies": {"@prisma/client": "6"}}' }, true],
    ]
  ) assert.equal(plan(files).installs[0].builds, builds, JSON.stringify(files));
  assert.ok(decidesInstall("test-requirements.txt"));
});

Deno.test("files are read as people save them", async () => {
  const { workDir: cwd, commit } = await createRepository({
    "package.json": '\ufeff{\r\n"engines": {"node": "22"}\r\n}\r\n',
    "version": "3.3\r\n",
  });
  writeFileSync(join(cwd, ".python-version"), "\ufeff3.11\r\n", "utf16le");
  symlinkSync("version", join(cwd, ".ruby-version"));
  symlinkSync("/etc/hostname", join(cwd, ".go-version"));
  await commit({ "other": "" });
  const found = planEnvironment(await readFiles("HEAD", { cwd })).tools;
  assert.deepEqual(found.map(({ name, version }) => `${name} ${version}`).sort(), [
    "go undefined",
    "node 22",
    "python 3.11",
    "ruby 3.3",
  ]);
});

Deno.test("no range that is tried leaves the major version that was pinned", () => {
  const part = fc.integer({ min: 1, max: 30 });
  fc.assert(
    fc.property(part, part, part, (a, b, c) => {
      const pin = `${a}.${b}.${c}`;
      const [node, python] = plan({ ".nvmrc": pin, ".python-version": pin }).tools;
      for (const { ranges } of [node, python]) assert.ok(ranges.every((r) => satisfies(pin, r)));
      assert.ok(!node.ranges.some((range) => satisfies(`${a + 1}.0.0`, range)));
      assert.ok(!python.ranges.some((range) => satisfies(`${a}.${b + 1}.0`, range)));
    }),
    { seed: 13 },
  );
  assert.equal(condaRange("^7.4 || 8.1.2"), ">=7.4.0,<8.0.0a0|8.1.2.*");
});

Deno.test("any text in a manifest gives a plan or an error that names the file", () => {
  const names = [
    "package.json",
    "pyproject.toml",
    "go.mod",
    ".nvmrc",
    ".tool-versions",
    "mise.toml",
  ];
  const word = fc.constantFrom(
    ...'node 1 . * || > ~ = ^ - , x go module [tools] {} " constructor'.split(" "),
    " ",
    "\n",
  );
  const text = fc.array(word, { maxLength: 12 }).map((words) => words.join(""));
  fc.assert(
    fc.property(fc.constantFrom(...names), text, (name, text) => {
      try {
        plan({ [name]: text }).tools.flatMap(({ ranges }) => ranges).forEach(condaRange);
      } catch (error) {
        assert.ok(error instanceof EnvironmentError && error.message.includes(name), error);
      }
    }),
    { seed: 13, numRuns: 2000 },
  );
});
