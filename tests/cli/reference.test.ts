import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { toolsFor } from "../../cli/mcp/tools.ts";
import { RADIAL } from "../../cli/registry.ts";
import { duration, positiveInteger } from "../../core/command/options.ts";
import { RADIALD } from "../../daemon/registry.ts";
import { referencePages, sharedFiles } from "../../scripts/reference/files.ts";
import { readManual } from "../../scripts/reference/manual.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, run } from "../../rig/child.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";

const pages = [...await readManual(RADIAL), ...await readManual(RADIALD)];
const commands = pages.filter((page) => page.subcommands.length === 0);

Deno.test("the reference pages are current", async () => {
  for (const [path, text] of await referencePages()) {
    assert.ok(
      readFileSync(join(ROOT, path), "utf8") === text,
      `${path} is stale; run deno task generate`,
    );
  }
});

Deno.test("the MCP page's table has every tool, and no other", () => {
  const [table] = readFileSync(join(ROOT, "docs/mcp.md"), "utf8").match(/^\| reads [^]*?\n\n/m);
  const listed = [...table.matchAll(/`(\w+)`/g)].map(([, name]) => name);
  assert.deepEqual(listed.sort(), toolsFor({}).map(({ name }) => name).sort());
});

Deno.test("every command has --json and an example", () => {
  const lacking = commands.filter(({ options, examples }) =>
    examples.length === 0 || !options.some(({ long }) => long === "--json")
  );
  assert.deepEqual(lacking.map(({ path }) => path), []);
});

Deno.test("the examples and the guide use only commands and flags that exist", () => {
  const guide = readFileSync(join(ROOT, "docs/guide.md"), "utf8").replaceAll("\\\n", "");
  const blocks = [...guide.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) =>
    block.split("\n")
  );
  for (const line of [...commands.flatMap((page) => page.examples), ...blocks]) {
    for (
      const [call] of line.replace(/'[^']*'| #.*| -- .*|claude mcp add radial/g, "").matchAll(
        /\bradiald? (?:(?!\bradiald? )[^|)&])*/g,
      )
    ) {
      const page = commands.find(({ path }) => `${call} `.startsWith(`${path} `));
      assert.ok(page, line);
      for (const [flag] of call.matchAll(/(?<= )--[a-z-]+/g)) {
        assert.ok(page.options.some(({ long }) => long === flag), `${flag} in ${line}`);
      }
    }
  }
});

Deno.test("the man page and the completions work in their programs", async (t) => {
  const share = join(tempDir(Object.fromEntries(await sharedFiles())), "share");

  await t.step("groff", async () => {
    const groff = await program("groff", { apt: ["groff-base"] });
    const { stdout, stderr } = await run([
      groff,
      "-ww",
      "-k",
      "-man",
      "-Tutf8",
      "-P-cbou",
      join(share, "man/man1/radial.1"),
    ]);
    assert.equal(stderr, "");
    assert.match(stdout, /radial goal label \[options\] <goal>/);
  });

  const cases = [
    [["goal", "cr"], "create"],
    [["goal", "list", "--lab"], "--label"],
    [["review", "post", "goal", "--verdict", "ap"], "approve"],
  ];

  await t.step("bash", async () => {
    const script =
      'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _radial; echo "${COMPREPLY[@]}"';
    for (const [typed, expected] of cases) {
      const file = join(share, "bash-completion/completions/radial");
      assert.equal(await output(["bash", "-c", script, file, "radial", ...typed]), expected);
    }
  });

  await t.step("fish", async () => {
    const fish = await program("fish", { apt: ["fish"] });
    for (const [typed, expected] of cases) {
      const script = `source $argv[1]; complete -C 'radial ${typed.join(" ")}'`;
      const offered = await output([
        fish,
        "--no-config",
        "-c",
        script,
        join(share, "fish/vendor_completions.d/radial.fish"),
      ]);
      assert.equal(offered.split("\t")[0], expected);
    }
  });

  await t.step("zsh", async () => {
    const zsh = await program("zsh", { apt: ["zsh"] });
    const script = `compadd() { print -l -- "$@" }; _describe() { print -l -- "\${(@)items%%:*}" }
      file=$1; shift; words=("$@"); CURRENT=$#; () { source $file }`;
    for (const [typed, expected] of cases) {
      const offered = await output([
        zsh,
        "-fc",
        script,
        "-",
        join(share, "zsh/site-functions/_radial"),
        "radial",
        ...typed,
      ]);
      assert.ok(offered.split("\n").includes(expected), offered);
    }
  });
});

Deno.test("durations and counts are read exactly, or refused", () => {
  const units = { "": 1000, ms: 1, s: 1000, m: 60_000, H: 3_600_000 };
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 576 }),
      fc.constantFrom(...Object.entries(units)),
      (n, [unit, ms]) => {
        assert.equal(duration(`${n}${unit}`), n * ms);
        assert.equal(positiveInteger(`${n}`), n);
        for (const bad of [`-${n}`, `${n}x`, `${n}e3`, `${n + 576}h`]) {
          assert.throws(() => duration(bad));
          assert.throws(() => positiveInteger(bad));
        }
      },
    ),
    { seed: 1 },
  );
});
