// A stand-in for the model providers, which cannot be run locally. The harnesses are real.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Clouds, framesOf } from "./model-clouds.ts";
import { FORMATS, type Said, streamOf, type Wire } from "./model-wire.ts";

const HEADING = /^# Radial turn: (.+)$/m;

export interface ModelCall {
  wire: Wire;
  path: string;
  model: string;
  /** The request's type, such as `plan` or `review`; empty if the prompt is not a turn's. */
  type: string;
  /** All that Radial has prompted it with: `turns`, joined. */
  prompt: string;
  /** The prompt of each turn in the conversation. There are several once it is resumed. */
  turns: string[];
  /** How many commands have run in this turn, and what each printed. */
  step: number;
  results: string[];
  headers: IncomingMessage["headers"];
  body: string;
  /** What the reply reported, once there is one. */
  usage?: Said["usage"];
}

export type Reply =
  /** `delayMs` is the wait before each event of the stream. */
  | (({ run: string } | { text: string } | { tool: Said["tool"] }) & {
    delayMs?: number;
    model?: string;
  })
  | { status: number; message?: string; code?: string; retryAfter?: number }
  | { hang: true };

export type Script = (call: ModelCall) => Reply | Promise<Reply>;

export interface Model extends AsyncDisposable {
  url: string;
  /** The only credential that it accepts. */
  key: string;
  /** Points a daemon's harnesses at this server. */
  env: Record<string, string>;
  script: Script;
  calls: ModelCall[];
  /** It is Bedrock and Vertex AI too. */
  clouds: Clouds;
  close(): Promise<void>;
}

/** Runs the commands one after another, whatever each prints, and then stops. */
export function shell(commands: (call: ModelCall) => string[] | Promise<string[]>): Script {
  return async (call) => {
    const run = (await commands(call))[call.step];
    return run === undefined ? { text: "Done." } : { run };
  };
}

export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

const withBody = (command: string, body: string) => `radial ${command} --body ${quote(body)}`;

/** The shell commands that end a turn. */
export const submit = {
  artifact: (title: string, body: string) =>
    withBody(`artifact submit --title ${quote(title)}`, body),
  /** Commits whatever has changed and pushes it, as on a plain git remote. */
  implementation: (title: string, body: string): string =>
    `git add -A && git commit -q --allow-empty -m ${quote(title)} && ` +
    `git push -q origin "HEAD:refs/heads/$RADIAL_BRANCH" && ` +
    `${submit.artifact(title, body)} --branch "$RADIAL_BRANCH" --commit "$(git rev-parse HEAD)"`,
  review: (verdict: "approve" | "request_changes", body: string) =>
    withBody(`review submit --verdict ${verdict}`, body),
  answer: (body: string) => withBody("answer submit", body),
  question: (body: string) => withBody("message post", body),
  decline: (body: string) => withBody("message post --decline", body),
};

/** Ends a turn of any type with a valid submission. */
export function submitFor(type: string): string {
  if (type === "review") return submit.review("approve", "A scripted review.");
  if (type === "answer") return submit.answer("A scripted answer.");
  const command = type === "implementation" ? submit.implementation : submit.artifact;
  return command(`Scripted ${type}`, `A scripted ${type}.`);
}

/** `host` is the address to listen on; a container that holds its own key needs `rig().gateway`. */
export async function startModel(
  script: Script = shell(({ type }) => [submitFor(type)]),
  host = "127.0.0.1",
): Promise<Model> {
  const server = createServer((request, response) => {
    answer(model, request, response).catch((error) => {
      if (response.headersSent || response.destroyed) return response.destroy();
      console.error("the scripted model failed:", error);
      refuse(response, { status: 400, message: String(error) });
    });
  });
  await once(server.listen(0, host), "listening");
  const url = `http://${host}:${(server.address() as AddressInfo).port}`;
  const key = `made-up-${randomBytes(16).toString("hex")}`;
  const close = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  const env = {
    ANTHROPIC_API_KEY: key,
    ANTHROPIC_BASE_URL: url,
    CODEX_API_KEY: key,
    OPENAI_API_KEY: key,
    OPENAI_BASE_URL: `${url}/v1`,
  };
  const model: Model = {
    url,
    key,
    env,
    script,
    calls: [],
    clouds: new Clouds(url, key),
    close,
    [Symbol.asyncDispose]: close,
  };
  return model;
}

async function answer(model: Model, request: IncomingMessage, response: ServerResponse) {
  const { headers } = request;
  const path = request.url!.split("?")[0];
  const body = await text(request);
  const key = headers["x-api-key"] ?? headers["x-goog-api-key"] ??
    headers.authorization?.replace("Bearer ", "");
  if (Clouds.serves(path)) {
    if (!await model.clouds.admit(request, body, response)) return;
  } else if (key !== model.key) {
    return refuse(response, { status: 401, message: `Invalid API key ${key}` });
  }
  const aside = asideFor(path, body);
  if (aside) {
    return response.writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify(aside));
  }
  const wire = (Object.keys(FORMATS) as Wire[]).find((name) => FORMATS[name].path.test(path));
  if (!wire) return refuse(response, { status: 404, message: `Nothing is at ${path}` });

  const json = JSON.parse(body);
  // As ChatGPT's backend does, for the models that codex drives in code mode.
  if (
    headers["x-openai-internal-codex-responses-lite"] && !/^\d+\.\d+/.test(String(headers.version))
  ) {
    return refuse(response, { status: 404, message: `Model not found ${json.model}` });
  }
  const { prompts, results: allResults } = FORMATS[wire].read(json);
  const turns = prompts.filter((text) => HEADING.test(text));
  const prompt = (turns.length > 0 ? turns : prompts).join("\n");
  const results = allResults.slice(resultsBeforeLastPrompt(json));
  const call: ModelCall = {
    wire,
    path,
    model: json.model ?? /models\/(.*):/.exec(path)?.[1] ??
      /anthropic\.(.*?)(-v\d:\d)?\//.exec(path)?.[1],
    type: HEADING.exec(turns.at(-1) ?? "")?.[1] ?? "",
    prompt,
    turns,
    step: results.length,
    results,
    headers,
    body,
  };
  model.calls.push(call);
  const reply = await model.script(call);
  if ("hang" in reply) return;
  if ("status" in reply) return refuse(response, reply);

  // Four bytes make a token, and after the first call half of the input is cached.
  const tokens = (text: string) => Math.ceil(text.length / 4) + 1;
  const cached = call.step > 0 ? Math.floor(tokens(body) / 2) : 0;
  const output = tokens("run" in reply ? reply.run : "text" in reply ? reply.text : "");
  call.usage = { input: tokens(body) - cached, cached, output };
  const events = streamOf(wire, {
    id: randomBytes(8).toString("hex"),
    model: reply.model ?? call.model,
    usage: call.usage,
    usageApart: json.stream_options?.include_usage,
    ...("run" in reply
      ? { tool: FORMATS[wire].shell(json, reply.run) }
      : "tool" in reply
      ? { tool: reply.tool }
      : { text: reply.text }),
  });
  const framed = path.endsWith("/invoke-with-response-stream");
  const type = framed ? "application/vnd.amazon.eventstream" : "text/event-stream";
  response.writeHead(200, { "content-type": type });
  for (const event of framed ? await framesOf(events) : events) {
    if (reply.delayMs) await sleep(reply.delayMs);
    response.write(event);
  }
  response.end();
}

/** The answer to a call that is no step of the agent's, and so is not the script's to give. */
function asideFor(path: string, body: string): object | undefined {
  if (path.endsWith("/alpha/search")) {
    const output = `Found for ${JSON.parse(body).commands.search_query[0].q}: a page.`;
    return { encrypted_output: null, output };
  }
  // Gemini CLI asks a small model how hard the work is, and chooses a model by the answer.
  if (!path.endsWith(":generateContent")) return undefined;
  const text = JSON.stringify({ complexity_reasoning: "Hard.", complexity_score: 90 });
  const usage = { input: 0, cached: 0, output: 0 };
  return FORMATS.gemini.events({ id: "", model: /models\/(.*):/.exec(path)![1], text, usage })[0];
}

/** How many of a call's tool results belong to earlier turns, in any of the formats. */
function resultsBeforeLastPrompt(body: unknown): number {
  let [results, earlier] = [0, 0];
  JSON.stringify(body, (_, part) => {
    const isResult = /^tool_result$|_call_output$/.test(String(part?.type)) ||
      part?.role === "tool" || part?.functionResponse;
    if (isResult) return void results++;
    if (typeof part === "string" && HEADING.test(part)) earlier = results;
    return part;
  });
  return earlier;
}

function refuse(response: ServerResponse, reply: Extract<Reply, { status: number }>) {
  const { status, message = "Refused by the script.", retryAfter } = reply;
  const type = reply.code ?? { 401: "authentication_error", 429: "rate_limit_error" }[status] ??
    "invalid_request_error";
  response.writeHead(status, {
    "content-type": "application/json",
    ...(retryAfter !== undefined && { "retry-after": String(retryAfter) }),
  }).end(JSON.stringify({ type: "error", error: { type, message } }));
}
