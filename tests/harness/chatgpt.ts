import { Buffer } from "node:buffer";
import { json } from "node:stream/consumers";
import type { Model } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { listen } from "../../rig/listen.ts";

/** An unsigned token that expires this many seconds from now. */
export function jwt(seconds: number): string {
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = { exp: Math.floor(Date.now() / 1000) + seconds, jti: crypto.randomUUID() };
  return `${part({ alg: "none" })}.${part(claims)}.made-up`;
}

export function authJson(accessToken: string): string {
  return JSON.stringify({
    auth_mode: "chatgpt",
    tokens: {
      id_token: jwt(3600),
      access_token: accessToken,
      refresh_token: "refresh-token-0",
      account_id: "account-1",
    },
  });
}

/** A stored session, and a stand-in for OpenAI's sign-in service that takes each token once. */
export async function startChatGpt(model: Model, expiresInSeconds: number) {
  model.key = jwt(expiresInSeconds);
  const dataDir = tempDir({ "codex/auth.json": authJson(model.key) });
  const state = { refreshes: 0 };
  const server = await listen(async (request, response) => {
    const { refresh_token } = await json(request) as Record<string, string>;
    if (refresh_token !== `refresh-token-${state.refreshes}`) return response.writeHead(401).end();
    model.key = jwt(864_000);
    response.end(
      JSON.stringify({
        access_token: model.key,
        refresh_token: `refresh-token-${++state.refreshes}`,
      }),
    );
  });
  return {
    ...server,
    state,
    env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: server.url },
    settings: {
      dataDir,
      codexAuth: { mode: "chatgpt-session" },
      modelUrls: { chatgpt: model.url },
    },
  };
}
