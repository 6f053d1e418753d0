import { count, fields, items, text } from "../../core/text/json.ts";
import { VERSION } from "../../core/version.ts";
import { failureOf } from "../broker/model/refusal.ts";
import { NO_TOKENS } from "../broker/model/spend.ts";
import type { HarnessEvent } from "./harness.ts";
import {
  contentText,
  contextOf,
  describeInput,
  type Dialogue,
  type LaunchOptions,
  type Reading,
} from "./program.ts";

const METHOD_NOT_FOUND = -32601;

type Fields = Record<string, unknown>;

/** The client's side of `codex app-server`: initialize, open a thread, then a call a message. */
export function codexDialogue(
  send: (message: object) => void,
  { site, model, effort, resume, setup, url, credential }: LaunchOptions,
): Dialogue {
  let threadId: string | undefined;
  /** Until a turn starts, the usage that codex reports is that of the resumed conversation. */
  let started = false;
  const early: [id: string, text: string][] = [];

  /** While a turn runs, `turn/start` adds to it. */
  function say(id: string, text: string): void {
    if (threadId === undefined) return void early.push([id, text]);
    const params = { threadId, clientUserMessageId: id, input: [{ type: "text", text }], effort };
    send({ id, method: "turn/start", params });
  }

  function answered({ id, result, error }: Fields): Reading {
    if (error) {
      const refused = text(id);
      const failure = failureOf(text(fields(error).message));
      return started ? { refused } : { refused, failure, idle: true };
    }
    if (id === "initialize") {
      send({ method: "initialized" });
      // OpenAI refuses newer models without this header, which codex sends to its own provider only.
      const version = /\/(\d\S*)/.exec(text(fields(result).userAgent))?.[1];
      const config = {
        // The only hooks that it can find are those that Radial installed.
        bypass_hook_trust: setup.runs,
        ...((url || credential?.provider) &&
          { "model_providers.radial.http_headers.version": version }),
      };
      const params = { cwd: site.workdir, model, config };
      send({
        id: "thread",
        method: resume ? "thread/resume" : "thread/start",
        params: { ...params, ...(resume && { threadId: resume.id, excludeTurns: true }) },
      });
    }
    if (id !== "thread" || threadId !== undefined) return {};
    threadId = text(fields(fields(result).thread).id);
    early.splice(0).forEach((message) => say(...message));
    return { conversation: { id: threadId } };
  }

  function notified(method: unknown, params: Fields): Reading {
    // A subagent has a thread of its own.
    const own = params.threadId === threadId;
    const item = fields(params.item);
    switch (method) {
      case "turn/started":
        started = true;
        return own ? { idle: false } : {};
      case "turn/completed": {
        const { error } = fields(params.turn);
        if (!own) return {};
        return { idle: true, failure: error ? failureOf(text(fields(error).message)) : null };
      }
      case "item/started":
        return { events: eventsAtStart(item) };
      case "item/completed":
        if (item.type === "userMessage") return { heard: text(item.clientId) };
        return { events: eventsAtEnd(item) };
      case "thread/tokenUsage/updated":
        return started ? readUsage(fields(params.tokenUsage), own) : {};
      case "error":
        return { events: [{ kind: "notice", text: text(fields(params.error).message) }] };
      case "mcpServer/startupStatus/updated":
        if (params.status !== "failed") return {};
        return { events: [{ kind: "notice", text: text(params.error) }] };
      default:
        return {};
    }
  }

  const clientInfo = { name: "radial", version: VERSION };
  send({ id: "initialize", method: "initialize", params: { clientInfo } });
  return {
    say,
    read(event): Reading {
      if (event.method === undefined) return answered(event);
      if (event.id === undefined) return notified(event.method, fields(event.params));
      send({ id: event.id, error: { code: METHOD_NOT_FOUND, message: "nobody is here to ask" } });
      return {};
    },
  };
}

function readUsage({ last, total }: Fields, own: boolean): Reading {
  const { inputTokens, cachedInputTokens, cacheWriteInputTokens, outputTokens } = fields(last);
  const [cacheRead, cacheWrite] = [count(cachedInputTokens), count(cacheWriteInputTokens)];
  const input = Math.max(0, count(inputTokens) - cacheRead - cacheWrite);
  const tokens = { ...NO_TOKENS, input, output: count(outputTokens), cacheRead, cacheWrite };
  return {
    // The same counts are repeated until the total grows.
    reply: { id: String(count(fields(total).totalTokens)), tokens },
    ...(own && { conversation: { tokens: contextOf(tokens) } }),
  };
}

function eventsAtStart(item: Fields): HarnessEvent[] {
  if (item.type === "commandExecution") {
    return [{ kind: "tool", name: "shell", input: text(item.command) }];
  }
  if (item.type !== "mcpToolCall") return [];
  const name = `${text(item.server)}.${text(item.tool)}`;
  return [{ kind: "tool", name, input: describeInput(item.arguments) }];
}

function eventsAtEnd(item: Fields): HarnessEvent[] {
  switch (item.type) {
    case "agentMessage":
      return [{ kind: "text", text: text(item.text) }];
    case "commandExecution":
      return [{ kind: "result", output: text(item.aggregatedOutput), failed: item.exitCode !== 0 }];
    case "mcpToolCall": {
      const output = text(fields(item.error).message) || contentText(fields(item.result).content);
      return [{ kind: "result", output, failed: item.status === "failed" }];
    }
    case "fileChange": {
      const input = items(item.changes).map(describeInput).join(" ");
      return [{ kind: "tool", name: "edit", input }];
    }
    case "webSearch":
      return [{ kind: "tool", name: "search", input: text(item.query) }];
    default:
      return [];
  }
}
