import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { placeCopiedFiles } from "../../daemon/environment/copied-files.ts";
import { Keeper } from "../../daemon/kept/keeper.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { runGit } from "../../core/git/run.ts";
import { tempDir } from "../../rig/temp.ts";

Deno.test("a request that turns up in another space does not bring its work along", async () => {
  const store = new KeptStore({ dataDir: tempDir(), days: 7, totalMb: 1, log: assert.fail });
  await store.add({ turn: 1, space: "private", request: "a" });
  const earlierIn = (space) => new Keeper({ store, facts: { space, request: "a" } }).earlier?.turn;
  assert.deepEqual(["private", "public"].map(earlierIn), [1, undefined]);
});

Deno.test("an operator's file stays out of git when the agent rewrites .gitignore", async () => {
  const cwd = tempDir({ ".gitignore": ".env\n" });
  await runGit(["init", "--quiet"], { cwd });
  const exec = ({ argv: [program, ...args], env, stdin }) => {
    const child = spawn(program, args, { cwd, env: { PATH: Deno.env.get("PATH"), ...env } });
    child.stdin.end(stdin);
    const { stdout, stderr } = child;
    return { stdout, stderr, exited: once(child, "close").then(([code]) => code) };
  };
  const files = [{ path: ".env", base64: btoa("PASSWORD=1") }];
  await placeCopiedFiles(files, { exec }, cwd, new AbortController().signal);
  writeFileSync(join(cwd, ".gitignore"), "");
  assert.equal(await runGit(["status", "--short"], { cwd }), "?? .gitignore");
});
