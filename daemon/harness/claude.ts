import { count, fields, items, text } from "../../core/text/json.ts";
import { tokensOf } from "../broker/model/meter.ts";
import { failureOf } from "../broker/model/refusal.ts";
import { NO_TOKENS, sum } from "../broker/model/spend.ts";
import type { HarnessEvent } from "./harness.ts";
import {
  contentText,
  contextOf,
  conversationAt,
  describeInput,
  type Dialogue,
  type Launch,
  type Program,
  type Reading,
} from "./program.ts";
import { claudeSetup } from "./setup/claude.ts";

/** How some releases report a spent subscription, as if it were the model's answer. */
const LIMIT_AS_ANSWER = /^Claude AI usage limit reached\|(\d+)$/;
/** Over whatever the project's environment sets. */
const NO_OTHER_PROVIDER = Object.fromEntries(
  ["BEDROCK", "VERTEX", "FOUNDRY"].map((name) => [`CLAUDE_CODE_USE_${name}`, ""]),
);

export const claude: Program = {
  credentials: () => [
    { variable: "CLAUDE_CODE_USE_BEDROCK", cloud: "bedrock" },
    { variable: "CLAUDE_CODE_USE_VERTEX", cloud: "vertex" },
    { variable: "ANTHROPIC_API_KEY", provider: "anthropic" },
    { variable: "CLAUDE_CODE_OAUTH_TOKEN", provider: "anthropic" },
  ],

  efforts: ["low", "medium", "high", "xhigh", "max"],
  waits: true,

  launch({ site, model, effort, credential, url, setup, resume, id }): Launch {
    const cloud = credential?.cloud?.toUpperCase();
    const { files, servers, hooked } = claudeSetup(setup, site);
    return {
      argv: [
        ...["claude", "-p", "--output-format", "stream-json", "--verbose"],
        ...["--input-format", "stream-json", "--replay-user-messages"],
        "--dangerously-skip-permissions",
        ...["--setting-sources", "user", "--strict-mcp-config"],
        ...(servers ? [`--mcp-config=${servers}`] : []),
        ...(model ? [`--model=${model}`] : []),
        ...(effort ? [`--effort=${effort}`] : []),
        ...(resume ? [`--resume=${resume.id}`] : [`--session-id=${id}`]),
      ],
      env: {
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // The prompt has Radial's own steps. A branch's name here would keep it from being cached.
        CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: "1",
        DISABLE_AUTOUPDATER: "1",
        IS_SANDBOX: "1",
        // No settings file can then choose the provider, not even one that a hook writes.
        ...(setup.runs && { CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1", ...NO_OTHER_PROVIDER }),
        CLAUDE_CONFIG_DIR: `${site.home}/.claude`,
        ...(url && { [cloud ? `ANTHROPIC_${cloud}_BASE_URL` : "ANTHROPIC_BASE_URL"]: url }),
        ...(cloud && {
          [`CLAUDE_CODE_USE_${cloud}`]: "1",
          [`CLAUDE_CODE_SKIP_${cloud}_AUTH`]: "1",
          ANTHROPIC_AUTH_TOKEN: site.token,
        }),
      },
      files: [...files, conversationAt(`${site.home}/.claude/projects`)],
      // Hooks and servers may start with it, and would not get the variables that come later.
      scriptVariable: servers || hooked ? undefined : "CLAUDE_ENV_FILE",
    };
  },

  converse(send, { resume }): Dialogue {
    // Each result counts the tokens since the last one, but the cost of the whole conversation.
    let total = NO_TOKENS;
    let cost = resume?.costMicroUsd ?? 0;
    return {
      say: (uuid, content) => send({ type: "user", uuid, message: { role: "user", content } }),
      read(event): Reading {
        if (event.type !== "result") return read(event);
        const before = cost;
        cost = count(typeof event.total_cost_usd === "number" && event.total_cost_usd * 1e6);
        return {
          total: total = sum(total, tokensOf(event.usage)),
          costMicroUsd: cost - before,
          conversation: { costMicroUsd: cost },
          failure: failureIn(event),
          idle: true,
        };
      },
    };
  },
};

function read(event: Record<string, unknown>): Reading {
  const message = fields(event.message);
  switch (event.type) {
    case "assistant": {
      const events = items(message.content).flatMap(eventsOf);
      if (message.model === "<synthetic>") return { events };
      const tokens = tokensOf(message.usage);
      return {
        events,
        // A subagent has its own conversation, and its model is not credited with the work.
        ...(!event.parent_tool_use_id &&
          { model: text(message.model), conversation: { tokens: contextOf(tokens) } }),
        reply: { id: text(message.id), tokens },
        failure: null,
      };
    }
    case "user":
      if (event.isReplay) return { heard: text(event.uuid) };
      return { events: items(message.content).filter((block) => !block.text).flatMap(eventsOf) };
    case "system":
      return readSystem(event);
    case "rate_limit_event": {
      const { status, resetsAt } = fields(event.rate_limit_info);
      if (status !== "rejected") return {};
      return { failure: failureOf("usage limit", 429, count(resetsAt) * 1000) };
    }
    default:
      return {};
  }
}

function readSystem(event: Record<string, unknown>): Reading {
  const notice = (text: string): HarnessEvent => ({ kind: "notice", text });
  switch (event.subtype) {
    case "init": {
      const failed = items(event.mcp_servers).filter(({ status }) => status === "failed");
      const events = failed.map(({ name }) => notice(`The MCP server ${text(name)} failed.`));
      return { events, idle: false };
    }
    case "hook_response":
      if (event.outcome !== "error") return {};
      return {
        events: [notice(`The hook ${text(event.hook_name)} failed: ${text(event.output)}`)],
      };
    case "api_retry": {
      const status = count(event.error_status);
      const failure = failureOf(`${status || "no reply"} ${text(event.error)}`, status);
      return { events: [notice(failure.message)], failure };
    }
    default:
      return {};
  }
}

function failureIn(result: Record<string, unknown>): Reading["failure"] {
  const said = text(result.result) || text(result.subtype);
  const resetsAt = Number(LIMIT_AS_ANSWER.exec(said)?.[1] ?? 0) * 1000;
  // The subtype says "success" even when the run failed.
  if (!result.is_error && !resetsAt) return null;
  return failureOf(said, count(result.api_error_status), resetsAt);
}

function eventsOf(block: Record<string, unknown>): HarnessEvent[] {
  switch (block.type) {
    case "text":
      return [{ kind: "text", text: text(block.text) }];
    case "tool_use":
      return [{ kind: "tool", name: text(block.name), input: describeInput(block.input) }];
    case "tool_result":
      return [{ kind: "result", output: contentText(block.content), failed: !!block.is_error }];
    default:
      return [];
  }
}
