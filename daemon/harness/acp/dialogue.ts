// The client's side of the Agent Client Protocol.
//
// The protocol has no way to add to a prompt that is being worked on, and cancelling one kills
// whatever command is running. But an agent that asks permission for a command is at a standstill.
// So a message waits for the next such request, which is answered by cancelling the prompt, and is
// then sent as a new one. No command that needs permission starts before the model has the message.
import {
  type AnyMessage,
  client,
  type ClientContext,
  type McpServer,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import { messageOf } from "../../../core/errors.ts";
import { fields, text } from "../../../core/text/json.ts";
import { VERSION } from "../../../core/version.ts";
import { failureOf } from "../../broker/model/refusal.ts";
import type { Dialogue, LaunchOptions, Reading } from "../program.ts";
import { inPlainForm } from "../setup/setup.ts";
import { Transcript } from "./transcript.ts";

const INTERRUPTED =
  "\n\nThis came before your last tool call could run. Make that call again if it still applies.";
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

export class AcpDialogue implements Dialogue {
  readonly #agent: ClientContext;
  readonly #transcript: Transcript;
  readonly #servers: McpServer[];
  #incoming!: ReadableStreamDefaultController<AnyMessage>;
  /** The ids of our requests that have no answer yet. The SDK prints any other answer. */
  readonly #asked = new Set<unknown>();
  readonly #waiting: { id: string; text: string }[] = [];
  /** The messages in the current prompt, until the agent shows that it has taken them. */
  readonly #sent: string[] = [];
  #wake = (): void => {};
  #sessionId = "";
  #resumable = false;
  /** Outside a prompt, updates only replay a conversation that is being loaded. */
  #prompting = false;
  #asksPermission = false;
  #interrupted = false;

  constructor(
    send: (message: object) => void,
    private readonly options: LaunchOptions,
    private readonly report: (reading: Reading) => void,
  ) {
    this.#transcript = new Transcript(options.resume);
    this.#servers = serversFor(options);
    this.#agent = client()
      .onRequest("session/request_permission", ({ params }) => this.#permit(params))
      .connect({
        readable: new ReadableStream({ start: (controller) => void (this.#incoming = controller) }),
        writable: new WritableStream({
          write: (message) => {
            if ("method" in message && "id" in message) this.#asked.add(message.id);
            send(message);
          },
        }),
      }).agent;
    this.#converse().catch((error) => {
      const detail = text(fields(error.data).details);
      const message = [messageOf(error), detail].filter(Boolean).join(": ");
      // Gemini CLI gives the provider's status as the error's code.
      const failure = this.#sessionId
        ? failureOf(message, error.code > 0 ? error.code : 0)
        : { kind: "error" as const, message: `the agent could not open a session: ${message}` };
      report({ failure, idle: true });
    });
  }

  say(id: string, text: string): void {
    this.#waiting.push({ id, text });
    this.#wake();
  }

  read(message: Record<string, unknown>): Reading {
    const params = fields(message.params);
    if (message.method === "session/update") return this.#updated(params);
    const isRequest = typeof message.method === "string" && message.id !== undefined;
    if (!isRequest && !this.#asked.delete(message.id)) return {};
    // The SDK takes it up in a later tick, by when the next lines may have been read.
    this.#incoming.enqueue(message as AnyMessage);
    if (!this.#prompting) return {};
    if (!message.error) this.#confirm();
    return this.#withConversation(
      isRequest
        ? this.#transcript.asked(fields(params.toolCall))
        : this.#transcript.ended(fields(message.result)),
    );
  }

  #updated({ sessionId, update }: Record<string, unknown>): Reading {
    if (!this.#prompting || sessionId !== this.#sessionId) return {};
    const reading = this.#transcript.update(fields(update));
    if (this.#transcript.replied) this.#confirm();
    // This agent will run its submission without asking, so the refusal must carry the messages.
    if (!this.#asksPermission && this.#transcript.hasRunCommand) {
      for (const { id } of this.#waiting.splice(0)) this.report({ refused: id });
    }
    return this.#withConversation(reading);
  }

  #withConversation(reading: Reading): Reading {
    const { state, replied } = this.#transcript;
    return replied && this.#resumable
      ? { ...reading, conversation: { id: this.#sessionId, ...state } }
      : reading;
  }

  #confirm(): void {
    for (const heard of this.#sent.splice(0)) this.report({ heard });
  }

  async #converse(): Promise<never> {
    const sessionId = this.#sessionId = await this.#open();
    for (;;) {
      if (this.#waiting.length === 0) await new Promise<void>((wake) => this.#wake = wake);
      const messages = this.#waiting.splice(0);
      const text = messages.map(({ text }) => text).join("\n\n") +
        (this.#interrupted ? INTERRUPTED : "");
      this.#sent.push(...messages.map(({ id }) => id));
      this.#transcript.prompted(text);
      [this.#prompting, this.#interrupted] = [true, false];
      this.report({ idle: false });
      await this.#agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
        .catch((error) => {
          if (!this.#interrupted) throw error;
        });
      this.#prompting = false;
      if (this.#waiting.length === 0) this.report({ idle: true });
    }
  }

  async #open(): Promise<string> {
    const { site, resume, model } = this.options;
    const { protocolVersion, agentCapabilities: able } = await this.#agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "radial", version: VERSION },
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(
        `it speaks version ${protocolVersion} of the protocol, not ${PROTOCOL_VERSION}`,
      );
    }
    const canResume = able?.sessionCapabilities?.resume;
    this.#resumable = !!(canResume || able?.loadSession);
    const mcpServers = this.#servers.filter((server) =>
      "command" in server || able?.mcpCapabilities?.http
    );
    const method = !resume ? "session/new" : canResume ? "session/resume" : "session/load";
    const opened = await this.#agent.request<Partial<NewSessionResponse> | null>(method, {
      cwd: site.workdir,
      mcpServers,
      sessionId: resume?.id,
    });
    const sessionId = resume?.id ?? text(opened?.sessionId);
    const option = opened?.configOptions?.find(({ category }) => category === "model");
    // OpenCode's values start with the provider, which a profile may leave out.
    if (model && option && !`/${option.currentValue}`.endsWith(`/${model}`)) {
      const choice = { sessionId, configId: option.id, value: model };
      await this.#agent.request("session/set_config_option", choice);
    }
    return sessionId;
  }

  /** The sandbox is what confines an agent, so everything is allowed: once, so that it asks again. */
  async #permit(
    { toolCall, options }: RequestPermissionRequest,
  ): Promise<RequestPermissionResponse> {
    this.#asksPermission = true;
    if (this.#interrupted) return CANCELLED;
    if (this.#waiting.length > 0 && !this.#transcript.isBusyBesides(toolCall.toolCallId)) {
      this.#interrupted = true;
      await this.#agent.notify("session/cancel", { sessionId: this.#sessionId });
      return CANCELLED;
    }
    const option = options.find(({ kind }) => kind === "allow_once") ??
      options.find(({ kind }) => kind === "allow_always");
    return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : CANCELLED;
  }
}

function serversFor({ setup, site }: LaunchOptions): McpServer[] {
  const pairs = (values: unknown): { name: string; value: string }[] =>
    Object.entries(fields(values)).map(([name, value]) => ({ name, value: String(value) }));
  return Object.entries(setup.servers()).map(([name, given]): McpServer => {
    const { url, headers, command, args, env } = inPlainForm(given, site.workdir);
    return url ? { type: "http", name, url: text(url), headers: pairs(headers) } : {
      name,
      command: text(command),
      args: Array.isArray(args) ? args.map(String) : [],
      env: pairs(env),
    };
  });
}
