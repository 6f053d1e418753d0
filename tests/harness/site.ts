import { z } from "zod";
import type { Environment } from "../../daemon/harness/access.ts";
import type { Harness } from "../../daemon/harness/harness.ts";
import type { TurnBudget } from "../../daemon/broker/model/budget.ts";
import { openHarness } from "../../daemon/harness/registry.ts";
import { harnessSettings } from "../../daemon/harness/settings.ts";
import { listen } from "../../rig/listen.ts";
import type { Model } from "../../rig/model.ts";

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

/** A command that counts the lines in a sandbox that have `key`, and those with the turn's token. */
export function searchFor(key: string): string {
  const everything = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n'; " +
    "find ~ /tmp /run . -type f -size -200k -exec cat {} +";
  // The key is matched by halves, since the command itself shows in the process list.
  const pattern = `${key.slice(0, 20)}[${key[20]}]${key.slice(21)}`;
  return `{ ${everything}; } > /work/found 2>&1; printf keys=; grep -ac '${pattern}' /work/found | ` +
    `tr '\\n' ' '; printf tokens=; grep -ac "$RADIAL_TURN_TOKEN" /work/found`;
}

/** The sums of what the model reported in its first `count` replies. */
export function reported(model: Model, count: number) {
  const total = (key: "input" | "output") =>
    model.calls.slice(0, count).reduce((sum, { usage }) => sum + usage![key], 0);
  return { inputTokens: total("input"), outputTokens: total("output") };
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
