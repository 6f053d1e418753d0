import { z } from "zod";
import type { Environment } from "../../daemon/harness/access.ts";
import type { Harness } from "../../daemon/harness/harness.ts";
import type { TurnBudget } from "../../daemon/broker/model/budget.ts";
import { openHarness } from "../../daemon/harness/registry.ts";
import { harnessSettings } from "../../daemon/harness/settings.ts";
import { listen } from "../../rig/listen.ts";

export const AMPLE: TurnBudget = { tokens: 1e9, costMicroUsd: 1e9 };
export const TOKEN = "radial-turn-0123456789abcdef";

export function open(
  harness: string,
  env: Environment,
  { model, profile, dataDir = "/nonexistent", ...run }: Record<string, unknown> = {},
): Promise<Harness> {
  const settings = z.strictObject(harnessSettings).parse(run);
  const paths = { model: model as string | undefined, dataDir: dataDir as string };
  return openHarness({ profile: "bot", harness, env, settings, ...paths, ...profile as object });
}

/** A harness's side of one turn, with the caller in place of the container. */
export async function begin(harness: Harness, budget = AMPLE) {
  const ended = new AbortController();
  const server = await listen((request, response) => {
    if (!run.route(request, response)) response.writeHead(418).end();
  });
  const endpoint = { url: server.url, socket: "/run/turn.sock" };
  const site = { token: TOKEN, endpoint, home: "/home/r", workdir: "/w", signal: ended.signal };
  const run = await harness.begin(site, budget);
  return {
    ...server,
    run,
    end: () => ended.abort(),
    async call(path: string, body: object, init: RequestInit = {}) {
      const reply = await fetch(`${server.url}/model${path}`, {
        method: "POST",
        headers: { authorization: `Bearer ${TOKEN}` },
        body: JSON.stringify(body),
        ...init,
      });
      return { status: reply.status, text: await reply.text() };
    },
  };
}
