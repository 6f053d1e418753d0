import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { Machine } from "../../rig/machine.ts";
import { startModel } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { authJson, jwt, startChatGpt } from "./chatgpt.ts";
import { begin, open } from "./site.ts";

const CALL = { model: "gpt-5.5", input: [] };

Deno.test("concurrent turns of two profiles spend a refresh token once", async () => {
  await using model = await startModel(() => ({ text: "Hi" }));
  await using chatgpt = await startChatGpt(model, 10);
  const turn = async () => await begin(await open("codex", chatgpt.env, chatgpt.settings));
  await using one = await turn();
  await using two = await turn();
  const burst = async () => {
    const replies = [one, two, one, two, one, two].map((each) => each.call("/responses", CALL));
    return [...new Set((await Promise.all(replies)).map(({ status }) => status))];
  };
  assert.deepEqual([await burst(), chatgpt.state.refreshes], [[200], 1]);
  assert.equal(model.calls[0].headers["chatgpt-account-id"], "account-1");

  model.key = "revoked before its time";
  assert.deepEqual([await burst(), chatgpt.state.refreshes], [[200], 2]);
  const file = join(chatgpt.settings.dataDir, "codex/auth.json");
  const stored = JSON.parse(readFileSync(file, "utf8"));
  assert.deepEqual([stored.auth_mode, stored.tokens.refresh_token], ["chatgpt", "refresh-token-2"]);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  assert.ok(one.run.secrets().includes(model.key));

  model.key = "revoked for good";
  chatgpt.state.refreshes = -1;
  await one.call("/responses", CALL);
  assert.deepEqual(await one.run.stopped, {
    kind: "credential",
    message: "the ChatGPT session has ended; run `radiald codex login`",
  });
});

Deno.test("a forwarded session has a fresh access token and no refresh token", async () => {
  await using model = await startModel();
  await using chatgpt = await startChatGpt(model, 3600);
  const settings = { ...chatgpt.settings, credentials: "forward" };
  await using turn = await begin(await open("codex", chatgpt.env, settings));
  const { tokens } = JSON.parse(
    turn.run.files.find(({ path }) => path.endsWith("auth.json"))!.content,
  );
  assert.deepEqual([tokens.access_token, tokens.refresh_token], [model.key, ""]);
  assert.equal(chatgpt.state.refreshes, 1);
});

Deno.test("`radiald codex login` stores codex's session, and a failed one changes nothing", async () => {
  // The real command needs a person, a browser and OpenAI.
  const bin = tempDir({
    codex:
      '#!/bin/sh\n[ "$1" = login ] && printf %s "$SESSION" > "$CODEX_HOME/auth.json"\nexit $CODE\n',
  });
  const machine = new Machine();
  const login = (env: Record<string, string>) =>
    machine.radiald(["codex", "login"], { env: { PATH: `${bin}:${process.env.PATH}`, ...env } });
  const session = authJson(jwt(3600));
  assert.match((await login({ SESSION: session, CODE: "0" })).stdout, /chatgpt-session/);
  const failed = await login({ SESSION: "{}", CODE: "1" });
  assert.deepEqual([failed.code, /did not sign in/.test(failed.stderr)], [1, true]);
  const directory = join(machine.dataDir, "codex");
  assert.deepEqual(readdirSync(directory), ["auth.json"]);
  assert.equal(readFileSync(join(directory, "auth.json"), "utf8"), session);
});
