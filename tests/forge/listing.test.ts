import assert from "node:assert/strict";
import { listChanges, listFiles, withChanges } from "../../core/git/files.ts";
import { output } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";

// These sort differently as a path and as a list of names, and some are both a file and a folder.
const PATHS = ["a", "a.b", "a/b", "a/b/c", "a-b", "a0", "b/é", "b/z", "b c", "z"];

Deno.test("a listing with a commit's changes applied is that commit's listing, in order", async () => {
  let state = 7;
  const next = (bound) => (state = state * 48271 % 0x7fffffff) % bound;
  const edit = () => {
    const path = PATHS[next(PATHS.length)];
    return next(3)
      ? `M ${[644, 755][next(2)]} inline ${path}\ndata 1\n${next(3)}\n`
      : `D ${path}\n`;
  };
  const commits = 12;
  const commit = () =>
    `commit refs/heads/main\ncommitter A <a@example.test> 1 +0000\ndata 0\n${edit()}${edit()}${edit()}`;
  const cwd = tempDir();
  await git(cwd, "init", "--bare");
  const input = Array.from({ length: commits }, commit).join("");
  await output(["git", "fast-import", "--quiet"], { cwd, input });
  let listing = await listFiles("main", { cwd });
  for (let back = 1; back < commits; back++) {
    const [from, to] = [`main~${back - 1}`, `main~${back}`];
    listing = withChanges(listing, await listChanges(from, to, { cwd }));
    assert.deepEqual([...listing], [...await listFiles(to, { cwd })]);
  }
});
