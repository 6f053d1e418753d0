import { tokensOf } from "../broker/model/meter.ts";
import { failureOf } from "../broker/model/refusal.ts";
import type { HarnessEvent } from "./harness.ts";
import { count, fields, items, text } from "../text/json.ts";
import { contentText, describeInput, type Launch, type Program, type Reading } from "./program.ts";

const INSTRUCTION_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
/** How some releases report a spent subscription, as if it were the model's answer. */
const LIMIT_AS_ANSWER = /^Claude AI usage limit reached\|(\d+)$/;

export const claude: Program = {
  credentials: () => [
    { variable: "ANTHROPIC_API_KEY", provider: "anthropic" },
    { variable: "CLAUDE_CODE_OAUTH_TOKEN", provider: "anthropic" },
  ],

  launch: ({ site, model, url }): Launch => ({
    argv: [
      ...["claude", "-p", "--output-format", "stream-json", "--verbose"],
      ...["--dangerously-skip-permissions", "--no-session-persistence"],
      // Without these, the hooks and MCP servers that a checkout names would run.
      ...["--setting-sources", "user", "--strict-mcp-config"],
      ...(model ? [`--model=${model}`] : []),
    ],
    env: {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      IS_SANDBOX: "1",
      ...(url && { ANTHROPIC_BASE_URL: url }),
    },
    // Ignoring the checkout's settings also hides its instructions, so the user's file imports them.
    files: [{
      path: `${site.home}/.claude/CLAUDE.md`,
      content: INSTRUCTION_FILES.map((name) => `@${site.workdir}/${name}\n`).join(""),
    }],
  }),

  read(event): Reading {
    const message = fields(event.message);
    switch (event.type) {
      case "assistant": {
        const events = items(message.content).flatMap(eventsOf);
        if (message.model === "<synthetic>") return { events };
        return {
          events,
          // A subagent's model is not the one that the work is credited to.
          model: event.parent_tool_use_id ? undefined : text(message.model),
          reply: { id: text(message.id), tokens: tokensOf(message.usage) },
          failure: null,
        };
      }
      case "user":
        return { events: items(message.content).filter((block) => !block.text).flatMap(eventsOf) };
      case "system": {
        if (event.subtype !== "api_retry") return {};
        const status = count(event.error_status);
        const failure = failureOf(`${status || "no reply"} ${text(event.error)}`, status);
        return { events: [{ kind: "notice", text: failure.message }], failure };
      }
      case "rate_limit_event": {
        const { status, resetsAt } = fields(event.rate_limit_info);
        if (status !== "rejected") return {};
        return { failure: failureOf("usage limit", 429, count(resetsAt) * 1000) };
      }
      case "result":
        return readResult(event);
      default:
        return {};
    }
  },
};

function readResult(event: Record<string, unknown>): Reading {
  const said = text(event.result) || text(event.subtype);
  const resetsAt = Number(LIMIT_AS_ANSWER.exec(said)?.[1] ?? 0) * 1000;
  const dollars = event.total_cost_usd;
  return {
    total: tokensOf(event.usage),
    costMicroUsd: count(typeof dollars === "number" && dollars * 1e6),
    // The subtype says "success" even when the run failed.
    failure: event.is_error || resetsAt
      ? failureOf(said, count(event.api_error_status), resetsAt)
      : null,
  };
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
