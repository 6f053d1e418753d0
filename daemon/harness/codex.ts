import { tokensOf } from "../broker/model/meter.ts";
import { failureOf } from "../broker/model/refusal.ts";
import type { HarnessEvent } from "./harness.ts";
import { fields, items, text } from "../text/json.ts";
import { describeInput, type Launch, type Program, type Reading } from "./program.ts";

export const CODEX_KEY = "CODEX_API_KEY";

const SETTINGS = [
  "check_for_update_on_startup = false",
  "analytics.enabled = false",
  "features.apps = false",
  "features.plugins = false",
  'project_doc_fallback_filenames = ["CLAUDE.md"]',
  // The sidecar, git and gh need the turn's token in the agent's shell.
  "shell_environment_policy.ignore_default_excludes = true",
];

export const codex: Program = {
  credentials: () => [
    { variable: CODEX_KEY, provider: "openai" },
    // Codex exchanges this one and fetches a workspace policy with it, which are not inference.
    { variable: "CODEX_ACCESS_TOKEN" },
  ],

  launch({ site, model, credential, url }): Launch {
    const provider = !url ? [] : [
      'model_provider = "radial"',
      // A session's account calls go where its model calls do.
      ...credential ? [] : [`chatgpt_base_url = ${JSON.stringify(url.replace(/\/codex\/?$/, ""))}`],
      "[model_providers.radial]",
      'name = "Radial"',
      `base_url = ${JSON.stringify(url)}`,
      'wire_api = "responses"',
      credential?.variable === CODEX_KEY
        ? `env_key = "${CODEX_KEY}"`
        : "requires_openai_auth = true",
    ];
    return {
      argv: [
        ...["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check"],
        "--dangerously-bypass-approvals-and-sandbox",
        ...(model ? [`--model=${model}`] : []),
        "-",
      ],
      env: {},
      files: [{
        path: `${site.home}/.codex/config.toml`,
        content: [...SETTINGS, ...provider, ""].join("\n"),
      }],
    };
  },

  read(event): Reading {
    const item = fields(event.item);
    switch (event.type) {
      case "item.started":
        if (item.type !== "command_execution") return {};
        return { events: [{ kind: "tool", name: "shell", input: text(item.command) }] };
      case "item.completed":
        return { events: eventsOf(item) };
      case "turn.completed":
        return { total: tokensOf(event.usage), failure: null };
      case "turn.failed":
        return { failure: failureOf(text(fields(event.error).message)) };
      case "error":
        return { events: [{ kind: "notice", text: text(event.message) }] };
      default:
        return {};
    }
  },
};

function eventsOf(item: Record<string, unknown>): HarnessEvent[] {
  switch (item.type) {
    case "agent_message":
      return [{ kind: "text", text: text(item.text) }];
    case "command_execution":
      return [{
        kind: "result",
        output: text(item.aggregated_output),
        failed: item.exit_code !== 0,
      }];
    case "file_change":
      return [{
        kind: "tool",
        name: "edit",
        input: items(item.changes).map(describeInput).join(" "),
      }];
    case "web_search":
      return [{ kind: "tool", name: "search", input: text(item.query) }];
    case "error":
      return [{ kind: "notice", text: text(item.message) }];
    default:
      return [];
  }
}
