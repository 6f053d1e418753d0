import type { IncomingMessage, ServerResponse } from "node:http";
import type { SandboxEndpoint, SandboxFile } from "../runner/runner.ts";

/** What a harness or a forge is told about the turn it joins. */
export interface TurnSite {
  /** Random, and dead once the turn ends. It stands in for every real credential. */
  token: string;
  endpoint: SandboxEndpoint;
  home: string;
  workdir: string;
  /** Aborts when the turn ends. */
  signal: AbortSignal;
}

/** What a harness or a forge adds to a turn's sandbox. */
export interface Attachment {
  env: Record<string, string>;
  files: SandboxFile[];
  /** URLs whose hosts the sandbox must reach itself, since it holds their credentials. */
  hosts?: string[];
  /** Values that must reach no log and no record. Read on each use, since tokens rotate. */
  secrets(): string[];
  /** Answers the request and returns true if it is this attachment's. It checks the token. */
  route(request: IncomingMessage, response: ServerResponse): boolean;
}
