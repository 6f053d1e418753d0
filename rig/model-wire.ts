// The request and reply formats of the providers that the scripted model stands in for.
// deno-lint-ignore-file no-explicit-any

export type Wire = "messages" | "responses" | "chat" | "gemini";

export interface Said {
  id: string;
  model: string;
  text?: string;
  /** A call of a tool. One that takes free text, as codex's code mode does, has that as its input. */
  tool?: { name: string; input: object | string };
  usage: { input: number; cached: number; output: number };
  /** Asked to, OpenAI reports usage in a chunk of its own. Mistral puts it in the last one. */
  usageApart?: boolean;
}

interface Format {
  path: RegExp;
  /** What the user said, and what the commands printed. */
  read(body: any): { prompts: string[]; results: string[] };
  shell(body: any, command: string): Said["tool"];
  events(said: Said): object[];
}

const texts = (content: any): string[] =>
  typeof content === "string" ? [content] : (content ?? []).flatMap((part: any) => part.text ?? []);
const joined = (content: any) => texts(content).join("\n");
const ofUser = (items: any[]) => items.filter((item) => item.role === "user");
const offers = (body: any, tool: string) => JSON.stringify(body).includes(`"name":"${tool}"`);
const bash = (_: any, command: string) => ({ name: "bash", input: { command } });

export const FORMATS: Record<Wire, Format> = {
  messages: {
    path: /\/messages$|\/invoke-with-response-stream$|:streamRawPredict$/,
    read: ({ messages }) => ({
      prompts: ofUser(messages).flatMap((message) => texts(message.content)),
      results: ofUser(messages).flatMap((message) => message.content)
        .filter((block) => block.type === "tool_result").map((block) => joined(block.content)),
    }),
    shell: ({ tools = [] }, command) => ({
      name: tools.find((tool: any) => /^bash$/i.test(tool.name))?.name ?? "Bash",
      input: { command },
    }),
    events: ({ id, model, text, tool, usage }) => [
      {
        type: "message_start",
        message: {
          id: `msg_${id}`,
          type: "message",
          role: "assistant",
          model,
          content: [],
          stop_reason: null,
          usage: {
            input_tokens: usage.input,
            cache_read_input_tokens: usage.cached,
            cache_creation_input_tokens: 0,
            output_tokens: 1,
          },
        },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: tool
          ? { type: "tool_use", id: `toolu_${id}`, name: tool.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: tool
          ? { type: "input_json_delta", partial_json: JSON.stringify(tool.input) }
          : { type: "text_delta", text },
      },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: tool ? "tool_use" : "end_turn" },
        usage: { output_tokens: usage.output },
      },
      { type: "message_stop" },
    ],
  },

  responses: {
    path: /\/responses$/,
    read: ({ input }) => ({
      prompts: ofUser(input).flatMap((item) => texts(item.content)),
      results: input.filter((item: any) => item.type?.endsWith("_call_output"))
        .map((item: any) => joined(item.output)),
    }),
    shell(body, command) {
      const input = { cmd: command, yield_time_ms: 30_000 };
      if (offers(body, "bash")) return bash(body, command);
      // A model can call only what it is offered, and codex's newer ones get nothing but a script.
      return offers(body, "exec_command") ? { name: "exec_command", input } : {
        name: "exec",
        input: `text((await tools.exec_command(${JSON.stringify(input)})).output)`,
      };
    },
    events({ id, model, text, tool, usage }) {
      const item = typeof tool?.input === "string"
        ? { type: "custom_tool_call", id: `ctc_${id}`, call_id: `call_${id}`, ...tool }
        : tool
        ? {
          type: "function_call",
          id: `fc_${id}`,
          call_id: `call_${id}`,
          name: tool.name,
          arguments: JSON.stringify(tool.input),
        }
        : {
          type: "message",
          id: `msg_${id}`,
          role: "assistant",
          content: [{ type: "output_text", text, annotations: [] }],
        };
      const response = { id: `resp_${id}`, object: "response", created_at: 0, model };
      const place = { item_id: item.id, output_index: 0, content_index: 0 };
      return [
        { type: "response.created", response: { ...response, output: [], usage: null } },
        { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
        ...tool ? [] : [{ type: "response.output_text.delta", ...place, delta: text }],
        {
          type: "response.output_item.done",
          output_index: 0,
          item: { ...item, status: "completed" },
        },
        {
          type: "response.completed",
          response: {
            ...response,
            status: "completed",
            output: [item],
            usage: {
              input_tokens: usage.input + usage.cached,
              input_tokens_details: { cached_tokens: usage.cached },
              output_tokens: usage.output,
              total_tokens: usage.input + usage.cached + usage.output,
            },
          },
        },
      ];
    },
  },

  chat: {
    path: /\/chat\/completions$/,
    read: ({ messages }) => ({
      prompts: ofUser(messages).flatMap((message) => texts(message.content)),
      results: messages.filter((message: any) => message.role === "tool")
        .map((message: any) => joined(message.content)),
    }),
    shell: bash,
    events({ id, model, text, tool, usage, usageApart }) {
      const chunk = { id: `chatcmpl-${id}`, object: "chat.completion.chunk", model };
      const call = tool && { name: tool.name, arguments: JSON.stringify(tool.input) };
      const delta = call
        ? { tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }] }
        : { content: text };
      const choices = [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }];
      return [
        { ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
        ...usageApart ? [{ ...chunk, choices }] : [],
        {
          ...chunk,
          choices: usageApart ? [] : choices,
          usage: {
            prompt_tokens: usage.input + usage.cached,
            prompt_tokens_details: { cached_tokens: usage.cached },
            completion_tokens: usage.output,
            total_tokens: usage.input + usage.cached + usage.output,
          },
        },
      ];
    },
  },

  gemini: {
    path: /:streamGenerateContent$/,
    read({ contents }) {
      const parts = ofUser(contents).flatMap((content) => content.parts);
      return {
        prompts: texts(parts),
        results: parts.filter((part) => part.functionResponse)
          .map((part) => Object.values(part.functionResponse.response).join("\n")),
      };
    },
    shell: (body, command) => ({
      name: offers(body, "run_shell_command") ? "run_shell_command" : "bash",
      input: { command },
    }),
    events: ({ model, text, tool, usage }) => [{
      candidates: [{
        content: {
          role: "model",
          parts: [tool ? { functionCall: { name: tool.name, args: tool.input } } : { text }],
        },
        finishReason: "STOP",
      }],
      modelVersion: model,
      usageMetadata: {
        promptTokenCount: usage.input + usage.cached,
        cachedContentTokenCount: usage.cached,
        candidatesTokenCount: usage.output,
      },
    }],
  },
};

/** A reply as the server-sent events that carry it. */
export function streamOf(wire: Wire, said: Said): string[] {
  const events = FORMATS[wire].events(said).map((event: any) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
  );
  return wire === "chat" ? [...events, "data: [DONE]\n\n"] : events;
}
