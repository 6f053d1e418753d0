import { PROVIDERS } from "../broker/model/providers.ts";
import { failureOf } from "../broker/model/refusal.ts";
import { count, fields, items, text } from "../text/json.ts";
import {
  contentText,
  type DeclaredCredential,
  describeInput,
  type Launch,
  type Program,
  type Reading,
} from "./program.ts";

const KEYS: DeclaredCredential[] = Object.entries(PROVIDERS)
  .map(([provider, { variable }]) => ({ variable, provider }));

/** These sign requests or are exchanged for others, so no header can stand in for them. */
const UNCARRIED: Record<string, string[]> = {
  "amazon-bedrock": ["AWS_BEARER_TOKEN_BEDROCK"],
  azure: ["AZURE_OPENAI_API_KEY"],
  "github-copilot": ["COPILOT_GITHUB_TOKEN"],
  "google-vertex": ["GOOGLE_CLOUD_API_KEY"],
};

export const pi: Program = {
  credentials(model): DeclaredCredential[] {
    const named = model?.includes("/") ? model.split("/")[0] : undefined;
    const uncarried = Object.entries(UNCARRIED)
      .flatMap(([provider, variables]) => !named || provider === named ? variables : []);
    return [
      ...KEYS.filter(({ provider }) => !named || provider === named),
      ...uncarried.map((variable) => ({ variable })),
    ];
  },

  launch: ({ site, model, credential, url }): Launch => ({
    argv: [
      ...["pi", "-p", "--mode", "json", "--no-session"],
      // The checkout's extensions and settings stay off. Its AGENTS.md is read regardless.
      "--no-approve",
      ...(model ? ["--model", model] : []),
    ],
    env: { PI_OFFLINE: "1" },
    files: !url || !credential?.provider ? [] : [{
      path: `${site.home}/.pi/agent/models.json`,
      content: JSON.stringify({ providers: { [credential.provider]: { baseUrl: url } } }),
    }],
  }),

  read(event): Reading {
    switch (event.type) {
      case "tool_execution_start": {
        const input = describeInput(event.args);
        return { events: [{ kind: "tool", name: text(event.toolName), input }] };
      }
      case "tool_execution_end": {
        const output = contentText(fields(event.result).content);
        return { events: [{ kind: "result", output, failed: !!event.isError }] };
      }
      case "message_end":
        return readMessage(fields(event.message));
      default:
        return {};
    }
  },
};

function readMessage(message: Record<string, unknown>): Reading {
  if (message.role !== "assistant") return {};
  // pi exits 0 after this, so nothing else shows the failure.
  if (message.stopReason === "error") return { failure: failureOf(text(message.errorMessage)) };
  const usage = fields(message.usage);
  const dollars = fields(usage.cost).total;
  return {
    events: items(message.content).filter((block) => block.type === "text")
      .map((block) => ({ kind: "text", text: text(block.text) })),
    model: text(message.responseModel ?? message.model),
    reply: {
      tokens: {
        input: count(usage.input),
        output: count(usage.output),
        cacheRead: count(usage.cacheRead),
        cacheWrite: count(usage.cacheWrite),
        hourCacheWrite: Math.min(count(usage.cacheWrite), count(usage.cacheWrite1h)),
      },
    },
    costMicroUsd: count(typeof dollars === "number" && dollars * 1e6),
    failure: null,
  };
}
