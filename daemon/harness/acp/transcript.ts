import { count, fields, items, text } from "../../../core/text/json.ts";
import { BYTES_PER_TOKEN } from "../../broker/model/meter.ts";
import { NO_TOKENS } from "../../broker/model/spend.ts";
import type { ConversationState, HarnessEvent } from "../harness.ts";
import { describeInput, type Reading } from "../program.ts";

/** Words arrive in fragments, which are logged together once there are this many or they end. */
const MAX_HELD_LENGTH = 4000;
/** An agent can print any number of calls that never end. */
const MAX_OPEN_CALLS = 1000;
const STOPS: Record<string, string> = {
  max_tokens: "the model ran out of room",
  max_turn_requests: "the agent stopped at its own limit of model calls, or in a loop",
  refusal: "the model refused to go on",
};

type Fields = Record<string, unknown>;

/** Turns an ACP agent's updates into the log's events, and keeps count of its conversation. */
export class Transcript {
  /** Whether the model has answered the last prompt. */
  replied = false;
  hasRunCommand = false;
  /** Some agents give the length only at the end of a prompt, so it is estimated in between. */
  readonly state: Omit<ConversationState, "id">;
  readonly #open = new Map<string, { kind: string; title: string; started: boolean }>();
  #words = "";

  constructor(resumed?: ConversationState) {
    this.state = { tokens: resumed?.tokens ?? 0, costMicroUsd: resumed?.costMicroUsd ?? 0 };
  }

  prompted(prompt: string): void {
    this.replied = false;
    this.#open.clear();
    this.#grow(prompt);
  }

  isBusyBesides(toolCallId: string): boolean {
    return this.#open.entries().some(([id, { started }]) => started && id !== toolCallId);
  }

  update(update: Fields): Reading {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        this.replied = true;
        this.#words += text(fields(update.content).text);
        return { events: this.#words.length > MAX_HELD_LENGTH ? this.#flush() : [] };
      case "tool_call":
      case "tool_call_update":
        return { events: this.#tool(update) };
      case "usage_update":
        return this.#usage(update);
      default:
        return {};
    }
  }

  /** A call for which the agent asks permission. */
  asked(call: Fields): Reading {
    return call.toolCallId ? { events: this.#tool({ ...call, status: "in_progress" }) } : {};
  }

  /** The answer to a prompt. Agents differ on whether `inputTokens` includes what was cached. */
  ended({ stopReason, usage }: Fields): Reading {
    const { totalTokens, outputTokens, cachedReadTokens, cachedWriteTokens } = fields(usage);
    const [output, cacheRead, cacheWrite] = [outputTokens, cachedReadTokens, cachedWriteTokens]
      .map(count);
    const input = Math.max(0, count(totalTokens) - output - cacheRead - cacheWrite);
    const stop = text(stopReason);
    return {
      events: this.#flush(),
      reply: { tokens: { ...NO_TOKENS, input, output, cacheRead, cacheWrite } },
      failure: Object.hasOwn(STOPS, stop) ? { kind: "error", message: STOPS[stop] } : null,
    };
  }

  #tool({ toolCallId, kind, title, status, rawInput, content }: Fields): HarnessEvent[] {
    this.replied = true;
    const id = text(toolCallId);
    const call = this.#open.get(id) ?? { kind: "tool", title: "", started: false };
    if (this.#open.size < MAX_OPEN_CALLS) this.#open.set(id, call);
    call.kind = text(kind) || call.kind;
    call.title = rawInput ? describeInput(rawInput) : text(title) || call.title;
    const events = this.#flush();
    const ended = status === "completed" || status === "failed";
    // A pending call's arguments may still be arriving.
    if (!call.started && (ended || status === "in_progress")) {
      call.started = true;
      events.push({ kind: "tool", name: call.kind, input: call.title });
    }
    if (!ended) return events;
    this.#open.delete(id);
    this.hasRunCommand ||= call.kind === "execute";
    const output = items(content).map((part) => text(fields(part.content).text ?? part.path))
      .join("\n");
    this.#grow(call.title + output);
    return [...events, { kind: "result", output, failed: status === "failed" }];
  }

  /** The cost is that of the whole conversation. */
  #usage({ used, cost }: Fields): Reading {
    const { amount, currency } = fields(cost);
    const before = this.state.costMicroUsd!;
    const now = Math.max(
      before,
      count(currency === "USD" && typeof amount === "number" && amount * 1e6),
    );
    Object.assign(this.state, { tokens: count(used) || this.state.tokens, costMicroUsd: now });
    return { costMicroUsd: now - before };
  }

  #flush(): HarnessEvent[] {
    const words = this.#words;
    this.#words = "";
    return words ? [{ kind: "text", text: words }] : [];
  }

  #grow(added: string): void {
    this.state.tokens += Math.ceil(added.length / BYTES_PER_TOKEN);
  }
}
