import assert from "node:assert/strict";
import { detectHarness } from "../../daemon/harness/registry.ts";
import { begin, open, TOKEN } from "./site.ts";

const KEY = "made-up-key";

Deno.test("a profile that cannot work is refused in one line with the remedy", async () => {
  const cases: [Parameters<typeof open>, RegExp][] = [
    [["aider", { ANTHROPIC_API_KEY: KEY }], /no harness "aider"; use one of claude, codex, pi/],
    [["constructor", {}], /no harness/],
    [["claude", { ANTHROPIC_API_KEY: " " }], /set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN/],
    [["claude", { ANTHROPIC_API_KEY: "made-up\nkey" }], /ANTHROPIC_API_KEY holds a space/],
    [["claude", { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: "localhost:1" }], /not an http/],
    [["codex", { OPENAI_API_KEY: KEY }], /CODEX_API_KEY.*does not accept OPENAI_API_KEY/],
    [["codex", { CODEX_ACCESS_TOKEN: KEY }], /CODEX_ACCESS_TOKEN.*run\.credentials/],
    [["codex", {}, { codexAuth: { mode: "chatgpt-session" } }], /radiald codex login/],
    [["pi", { OPENAI_API_KEY: KEY }, { model: "groq/llama" }], /set GROQ_API_KEY/],
    [["pi", { OPENAI_API_KEY: KEY }, { model: "other/m" }], /run\.modelEnv.*run\.credentials/],
    [["pi", { AZURE_OPENAI_API_KEY: KEY }], /cannot carry.*run\.credentials/],
    [["pi", { XAI_API_KEY: KEY, PGPASSWORD: KEY }, { modelEnv: ["PGPASSWORD"] }], /cannot carry/],
    [["pi", { XAI_API_KEY: KEY, NPM_AUTH: KEY }, { modelEnv: ["NPM_AUTH"] }], /cannot carry/],
    [
      ["pi", { XAI_API_KEY: KEY, MY_TOKEN: KEY }, { modelEnv: ["MY_TOKEN"] }],
      /MY_TOKEN.*run\.credentials/,
    ],
  ];
  for (const [options, expected] of cases) {
    await assert.rejects(open(...options), ({ name, message }: Error) => {
      assert.match(message, expected);
      return name === "RadialError" && !/\n|made-up/.test(message);
    });
  }
});

Deno.test("the broker's turns get the token and the named settings, and no other variable", async () => {
  const env = {
    GROQ_API_KEY: `${KEY}\r\n`,
    OPENAI_API_KEY: "another-key",
    MAX_TOKENS: "9",
    OTHER: "x",
  };
  const harness = await open(" Pi ", env, {
    model: "groq/llama",
    modelEnv: ["MAX_TOKENS", "UNSET"],
  });
  assert.deepEqual(harness.credentials, ["GROQ_API_KEY", "MAX_TOKENS"]);
  await using turn = await begin(harness);
  assert.deepEqual(turn.run.env, {
    GROQ_API_KEY: TOKEN,
    MAX_TOKENS: "9",
    PI_OFFLINE: "1",
    PI_CODING_AGENT_DIR: "/home/r/.pi/agent",
  });
  assert.deepEqual(turn.run.secrets(), [KEY]);
});

Deno.test("forwarding passes the variables that are set, and opens no broker", async () => {
  const env = {
    CODEX_ACCESS_TOKEN: KEY,
    MY_SECRET: "a-second-secret",
    ANTHROPIC_API_KEY: "not-its",
  };
  const harness = await open("codex", env, { credentials: "forward", modelEnv: ["MY_SECRET"] });
  await using turn = await begin(harness);
  assert.deepEqual(turn.run.env, {
    CODEX_ACCESS_TOKEN: KEY,
    CODEX_HOME: "/home/r/.codex",
    MY_SECRET: "a-second-secret",
  });
  assert.deepEqual(turn.run.secrets(), [KEY, "a-second-secret"]);
  assert.equal((await turn.call("/responses", {})).status, 418);
});

Deno.test("the harness is detected from whichever credential is set", () => {
  const detected = (name: string) => detectHarness({ [name]: KEY })?.harness;
  assert.deepEqual(
    ["CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY", "GH_TOKEN"].map(detected),
    ["claude", "codex", "pi", undefined],
  );
});
