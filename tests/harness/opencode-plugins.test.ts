// OpenCode runs whatever plug-ins it finds, so a turn must not start on any but the base commit's.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { opencode } from "../../daemon/harness/acp/opencode.ts";
import { isSetup, withLocalChanges } from "../../daemon/harness/setup/repository.ts";
import { AgentSetup } from "../../daemon/harness/setup/setup.ts";
import { git } from "../../rig/git.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";

const site = { home: "/home/r", workdir: "/w" };

/** Launches it on `base`, after an earlier attempt did `work`. */
async function launchAfter(base: Record<string, string>, work: (dir: string) => unknown) {
  const dir = tempDir({ ".gitignore": "ignored.js\n", ...base });
  await git(dir, "init");
  await git(dir, "add", "--all");
  await git(dir, "commit", "--message", "Base");
  await work(dir);
  const files = new Map(
    Object.entries(base).filter(([path]) => isSetup(path))
      .map(([path, text]) => [path, { content: Buffer.from(text), executable: false }]),
  );
  const stored = { files, changed: new Set<string>(), notices: [] };
  const repository = await withLocalChanges(stored, "HEAD", (args) => git(dir, ...args));
  const setup = new AgentSetup({ site, repository, runs: true, skills: new Map(), servers: {} });
  return opencode.launch({ site, setup });
}

Deno.test("a plug-in in kept work is refused, whether or not git tracks it", async () => {
  const write = (path: string) => (dir: string) => writeFiles(dir, { [path]: "new" });
  const base = { ".opencode/plugins/own.js": "", ".opencode/lib.js": "" };
  const cases = [
    ["opencode.jsonc", {}, write("opencode.jsonc")],
    [".opencode/plugin/ignored.js", {}, write(".opencode/plugin/ignored.js")],
    [".opencode", {}, (dir) => symlinkSync("elsewhere", join(dir, ".opencode"))],
    [".opencode/lib.js", base, write(".opencode/lib.js")],
    [".opencode/plugins/staged.js", {}, async (dir) => {
      write(".opencode/plugins/staged.js")(dir);
      await git(dir, "add", "--all");
    }],
  ];
  for (const [path, files, work] of cases) {
    await assert.rejects(launchAfter(files, work), new RegExp(`changes ${path};`));
  }
  const { argv } = await launchAfter(base, write(".opencode/agents/helper.md"));
  assert.deepEqual(argv, ["opencode", "acp"]);
});
