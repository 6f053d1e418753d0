import type { Task } from "../fold/views.ts";
import type { Finding, Response } from "../records/types.ts";

/**
 * The bodies of `POST /sidecar/<name>`, which the sidecar sends to the sandbox's endpoint with
 * `Authorization: Bearer $RADIAL_TURN_TOKEN`. They carry content only: the daemon anchors and
 * stamps the record, and validates what arrives, since anything in a sandbox can send these.
 */
export interface SidecarCalls {
  artifact:
    | {
      unchanged?: undefined;
      title: string;
      body: string;
      branch?: string;
      commit?: string;
      pr?: string;
      tasks?: Task[];
      responses?: Response[];
    }
    | { unchanged: true; title?: string; body: string; responses?: Response[] };
  review: { verdict: "approve" | "request_changes"; body?: string; findings?: Finding[] };
  answer: { body: string };
  message: { body: string; decline?: boolean };
}

/**
 * Any call may also have these, as `attachments`. The files' bytes follow the JSON in this order,
 * after one zero byte. They stay out of it because parsing can take many times its size in memory.
 */
export type CallAttachments = { name: string; size: number }[];

export type SidecarCall = keyof SidecarCalls;

/** The body of the call `search`, which only reads and does not end the turn. */
export interface SidecarSearch {
  text: string;
  kind?: string;
  type?: string;
  limit?: number;
  full?: boolean;
}

/** `message` with status 200, to be printed; `error` with any other. */
export type SidecarReply = { message: string } | { error: string };

/** The endpoint's port on every sandbox's own loopback. */
export const ENDPOINT_PORT = 19741;
export const ENDPOINT_URL: string = `http://127.0.0.1:${ENDPOINT_PORT}`;

export const SIDECAR_PATH = "/sidecar/";

/** Of one call's JSON. Above the largest record, even where most characters need escaping. */
export const MAX_CALL_BYTES: number = 4 * 1024 * 1024;
