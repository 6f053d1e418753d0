import process from "node:process";
import { codeOf, messageOf, RadialError } from "../core/errors.ts";
import type { Upload } from "../core/records/attachment.ts";
import {
  type CallAttachments,
  ENDPOINT_URL,
  MAX_CALL_BYTES,
  SIDECAR_PATH,
  type SidecarCall,
  type SidecarCalls,
  type SidecarSearch,
} from "../core/sidecar/calls.ts";

/** The daemon may have to ask a forge about the branch before it answers. */
const CALL_TIMEOUT_MS = 240_000;

/** Returns the daemon's message, or throws its refusal. */
export async function callDaemon(
  call: SidecarCall | "search",
  content: SidecarCalls[SidecarCall] | SidecarSearch,
  files?: Upload[],
): Promise<string> {
  const { RADIAL_TURN_TOKEN: token, RADIAL_SOCKET: socket, RADIAL_URL: url } = process.env;
  if (!token) {
    throw new RadialError("RADIAL_TURN_TOKEN is not set; run this in the environment of a turn");
  }
  const attachments: CallAttachments | undefined = files?.map(({ name, bytes }) => (
    { name, size: bytes.length }
  ));
  const json = new TextEncoder().encode(JSON.stringify({ ...content, attachments }));
  if (json.length > MAX_CALL_BYTES) {
    throw new RadialError(
      `${json.length} bytes is over the limit of ${MAX_CALL_BYTES}; shorten it`,
    );
  }
  const body = files ? new Blob([json, "\0", ...files.map(({ bytes }) => bytes.slice())]) : json;
  // Loading `node:http` would triple the cost of a call. A runtime whose `fetch` knows `unix` uses
  // the socket and any other the URL; both lead to the same listener.
  const init = {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body,
    unix: socket,
    signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
  };
  const response = await fetch((url || ENDPOINT_URL) + SIDECAR_PATH + call, init).catch((error) => {
    const cause = codeOf(error) ?? messageOf(error);
    throw new RadialError(`the daemon did not answer (${cause}); run the command again`);
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && typeof reply?.message === "string") return reply.message;
  throw new RadialError(
    typeof reply?.error === "string"
      ? reply.error
      : `the daemon answered with status ${response.status}; run the command again`,
  );
}
