import { count, fields, items, text } from "../../core/text/json.ts";
import { PROVIDERS } from "../broker/model/providers.ts";
import { failureOf } from "../broker/model/refusal.ts";
import { INSIDE } from "../runner/layout.ts";
import {
  contentText,
  contextOf,
  type DeclaredCredential,
  describeInput,
  type Dialogue,
  keysOf,
  type Launch,
  type Program,
  providerIn,
  type Reading,
} from "./program.ts";
import { piSetup } from "./setup/pi.ts";

/** Past the line in which Radial names each message. */
const RECOGNISED_LENGTH = 200;

/** These sign requests or are exchanged for others, so no header can stand in for them. */
const UNCARRIED: Record<string, string[]> = {
  "amazon-bedrock": ["AWS_BEARER_TOKEN_BEDROCK"],
  azure: ["AZURE_OPENAI_API_KEY"],
  "github-copilot": ["COPILOT_GITHUB_TOKEN"],
  "google-vertex": ["GOOGLE_CLOUD_API_KEY"],
};

export const pi: Program = {
  credentials(model): DeclaredCredential[] {
    const named = providerIn(model);
    const uncarried = Object.entries(UNCARRIED)
      .flatMap(([provider, variables]) => !named || provider === named ? variables : []);
    return [
      ...keysOf(Object.keys(PROVIDERS), model),
      ...uncarried.map((variable) => ({ variable })),
    ];
  },

  efforts: ["minimal", "low", "medium", "high", "xhigh", "max"],

  launch({ site, model, effort, credential, url, setup, resume, id }): Launch {
    const provider = url && credential?.provider ? { name: credential.provider, url } : undefined;
    const { files, extensions } = piSetup(setup, site, provider);
    return {
      argv: [
        ...["pi", "--mode", "rpc", "--no-approve"],
        ...["--session", `${INSIDE.conversation}/${resume?.id ?? id}.jsonl`],
        ...extensions.flatMap((path) => ["--extension", path]),
        ...(model ? ["--model", model] : []),
        ...(effort ? ["--thinking", effort] : []),
      ],
      env: { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: `${site.home}/.pi/agent` },
      files,
    };
  },

  converse(send): Dialogue {
    /** pi's events carry no message ids, so a message is known by how it starts. */
    const unheard = new Map<string, string>();
    let started = false;
    return {
      say(id, message): void {
        unheard.set(id, message.slice(0, RECOGNISED_LENGTH));
        send({ type: "prompt", id, message, streamingBehavior: "steer" });
      },
      read(event): Reading {
        const message = fields(event.message);
        if (event.type === "message_end" && message.role === "user") {
          const said = contentText(message.content);
          const [heard] = [...unheard].find(([, start]) => said.includes(start)) ?? [];
          if (heard) unheard.delete(heard);
          return { heard };
        }
        switch (event.type) {
          case "agent_start":
            started = true;
            return { idle: false };
          case "response": {
            if (event.success && fields(event.data).disposition !== "handled") return {};
            const cause = text(event.error) || "an extension took the prompt";
            const refused = text(event.id);
            unheard.delete(refused);
            return started ? { refused } : { refused, failure: failureOf(cause), idle: true };
          }
          case "extension_ui_request":
            send({ type: "extension_ui_response", id: event.id, cancelled: true });
            return {};
          default:
            return read(event);
        }
      },
    };
  },
};

function read(event: Record<string, unknown>): Reading {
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
    case "agent_settled":
      return { idle: true };
    default:
      return {};
  }
}

function readMessage(message: Record<string, unknown>): Reading {
  if (message.role !== "assistant") return {};
  // pi exits 0 after this, so nothing else shows the failure.
  if (message.stopReason === "error") return { failure: failureOf(text(message.errorMessage)) };
  const usage = fields(message.usage);
  const dollars = fields(usage.cost).total;
  const tokens = {
    input: count(usage.input),
    output: count(usage.output),
    cacheRead: count(usage.cacheRead),
    cacheWrite: count(usage.cacheWrite),
    hourCacheWrite: Math.min(count(usage.cacheWrite), count(usage.cacheWrite1h)),
  };
  return {
    events: items(message.content).filter((block) => block.type === "text")
      .map((block) => ({ kind: "text", text: text(block.text) })),
    model: text(message.responseModel ?? message.model),
    reply: { tokens },
    conversation: { tokens: contextOf(tokens) },
    costMicroUsd: count(typeof dollars === "number" && dollars * 1e6),
    failure: null,
  };
}
