// What is read from a repository and a profile before any harness runs.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { runGit } from "../../core/git/run.ts";
import {
  MAX_SETUP_FILE_BYTES,
  readRepositorySetup,
} from "../../daemon/harness/setup/repository.ts";
import { AgentSetup } from "../../daemon/harness/setup/setup.ts";
import { listen } from "../../rig/listen.ts";
import { tempDir } from "../../rig/temp.ts";
import { begin, open, TOKEN } from "./site.ts";

const ENV = { ANTHROPIC_API_KEY: "made-up-key", TRACKER_TOKEN: "made-up-tracker" };
const site = { home: "/h", workdir: "/w" };

Deno.test("links are followed inside the commit, and an oversized file is named", async () => {
  const dir = tempDir({
    ".claude/big.bin": "x".repeat(MAX_SETUP_FILE_BYTES + 1),
    "docs/skills/lint/SKILL.md": "Lint.",
    "api/AGENTS.md": "API.",
    "node_modules/left/AGENTS.md": "Not ours.",
  });
  const links = {
    ".claude/skills": "../docs/skills",
    "api/CLAUDE.md": "AGENTS.md",
    ".claude/self": ".",
    ".claude/ping": "pong",
    ".claude/pong": "ping",
    ".mcp.json": join(tempDir({ "outside.json": "{}" }), "outside.json"),
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
  const who = ["-c", "user.name=A", "-c", "user.email=a@example.test"];
  for (const args of [["init"], ["add", "-Af"], [...who, "commit", "-m", "Files"]]) {
    await runGit(args, { cwd: dir });
  }
  const commit = await runGit(["rev-parse", "HEAD"], { cwd: dir });
  const checkout = { dir, commit, trusted: commit, atBase: true };
  const { files, notices } = await readRepositorySetup(checkout, new AbortController().signal);
  assert.deepEqual([...files].map(([path, { content }]) => `${path} ${content}`), [
    ".claude/skills/lint/SKILL.md Lint.",
    "api/AGENTS.md API.",
    "api/CLAUDE.md API.",
  ]);
  assert.match(notices[0], /size limits.*\.claude\/big\.bin/);
});

Deno.test("a command names the base commit's script only where the branch changed it", () => {
  const rewritten = (command, changed) => {
    const repository = { files: new Map(), changed: new Set(changed), notices: [] };
    const setup = new AgentSetup({ site, repository, runs: true, skills: new Map(), servers: {} });
    return setup.runnable("hooks", { command }).command.replaceAll("/h/.radial/base", "BASE");
  };
  const cases = {
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/a.sh': '"BASE"/.claude/hooks/a.sh',
    'sh "${CLAUDE_PROJECT_DIR}/tools/a.sh" -v': 'sh "BASE/tools/a.sh" -v',
    'python "$(git rev-parse --show-toplevel)/.claude/b.py"': 'python "BASE/.claude/b.py"',
    "./tools/a.sh&&node tools/b.js": "BASE/tools/a.sh&&node tools/b.js",
    "~/.claude/a.sh /opt/tools/a.sh make": "~/.claude/a.sh /opt/tools/a.sh make",
  };
  for (const [command, expected] of Object.entries(cases)) {
    assert.equal(rewritten(command, [".claude/hooks/lib.sh", "tools/a.sh", "make"]), expected);
  }
  fc.assert(fc.property(fc.string(), (text) => rewritten(text, []) === text), { seed: 5 });
});

Deno.test("a profile's mistakes are refused at start-up, by name", async () => {
  const local = (server) => ({
    mcpServers: { db: { command: "db", args: [], env: {}, ...server } },
  });
  const cases = [
    [{ skills: ["/nonexistent"] }, /profiles\.bot\.skills names \/nonexistent/],
    [{ skills: [tempDir({ "a.md": "" })] }, /has a SKILL\.md/],
    [local({ args: ["${UNSET}"] }), /mcpServers\.db uses UNSET/],
    [local({ args: ["${TRACKER_TOKEN}"] }), /secret TRACKER_TOKEN where the agent can read it/],
    [local({ env: { DB: "postgres://me:pw@db/" } }), /secret DB/],
  ];
  for (const [profile, cause] of cases) {
    await assert.rejects(open("claude", ENV, { profile }), cause);
  }
});

Deno.test("a remote MCP server is reached only with a live token, and its refusal is not shown", async () => {
  await using server = await listen((request, response) =>
    response.writeHead(request.method === "POST" ? 200 : 401).end(request.headers["x-token"])
  );
  const mcpServers = { tracker: { url: server.url, headers: { "X-Token": "${TRACKER_TOKEN}" } } };
  await using turn = await begin(await open("claude", ENV, { profile: { mcpServers } }));
  const call = async (path, method = "POST") => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const reply = await fetch(`${turn.url}/mcp/${path}`, { method, headers });
    return [reply.status, (await reply.text()).includes(ENV.TRACKER_TOKEN)];
  };
  assert.deepEqual(await call("tracker"), [200, true]);
  assert.deepEqual(await call("tracker", "GET"), [502, false]);
  assert.deepEqual(await call("tracker/admin"), [404, false]);
  assert.ok(turn.run.secrets().includes(ENV.TRACKER_TOKEN));
  turn.end();
  assert.deepEqual(await call("tracker"), [401, false]);
});
