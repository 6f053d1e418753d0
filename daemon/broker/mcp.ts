import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../../core/errors.ts";
import type { TurnSite } from "./attachment.ts";
import { answerJson, readBody, relay, send, whileConnected } from "./proxy.ts";
import { hasTurnToken } from "./token.ts";

export const MCP_PATH = "/mcp/";
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A streamable HTTP server, and the headers that open it. */
export interface RemoteServer {
  url: string;
  headers: Record<string, string>;
}

/** Carries a turn's calls to the profile's remote MCP servers, each to its one address. */
export function routeMcp(
  servers: Record<string, RemoteServer>,
  site: Pick<TurnSite, "token" | "signal">,
  request: IncomingMessage,
  response: ServerResponse,
): boolean {
  if (!request.url?.startsWith(MCP_PATH)) return false;
  const name = request.url.slice(MCP_PATH.length);
  if (!hasTurnToken(request, site)) {
    answerJson(response, 401, { error: "this is not a running turn's token" });
  } else if (!Object.hasOwn(servers, name)) {
    answerJson(response, 404, { error: "the profile has no such MCP server" });
  } else {
    carry(servers[name], request, response, whileConnected(response, site.signal))
      .catch((error) => answerJson(response, 502, { error: messageOf(error) }));
  }
  return true;
}

async function carry(
  server: RemoteServer,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const body = await readBody(request, MAX_MESSAGE_BYTES);
  if (!body) return answerJson(response, 413, { error: "the message is too large" });
  const reply = await send(request, { ...server, body, signal });
  if (reply.status !== 401 && reply.status !== 403) return await relay(reply, response, signal);
  // Its text may quote the key, and its status would start a sign-in that nobody can finish.
  await reply.body?.cancel();
  answerJson(response, 502, {
    error: `the server refused the operator's headers (${reply.status})`,
  });
}
