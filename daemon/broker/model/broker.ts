import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "../../../core/errors.ts";
import type { HarnessFailure, TurnBudget } from "./budget.ts";
import { redact } from "../../text/redact.ts";
import type { TurnSite } from "../attachment.ts";
import { answerJson, readBody, relay, send, whileConnected } from "../proxy.ts";
import { hasTurnToken } from "../token.ts";
import { readCall } from "./call.ts";
import type { ModelCredential } from "./credential.ts";
import { EVENT_STREAM, unframer } from "./event-stream.ts";
import { BYTES_PER_TOKEN, Meter } from "./meter.ts";
import { Patience } from "./patience.ts";
import { inferenceUrl } from "./providers.ts";
import { failureOf, refusalOf } from "./refusal.ts";
import { NO_TOKENS, type Spend } from "./spend.ts";

export const MODEL_PATH = "/model";
/** Anthropic's own limit, which is the highest that a harness works to. */
export const MAX_REQUEST_BYTES: number = 32 * 1024 * 1024;
/** Bounds the daemon's memory, and how far calls under way can overshoot a budget. */
export const MAX_OPEN_CALLS = 16;
const MAX_ERROR_BYTES = 64 * 1024;
const COUNTS_TOKENS = /[/:]count[_-]?tokens(:rawPredict|\?.*)?$/i;
/** Codex's web search, which a key may lack without being any less good for the work. */
const SEARCH = /\/alpha\/search$/;

export interface ModelBrokerOptions {
  site: Pick<TurnSite, "token" | "signal">;
  credential: ModelCredential;
  spend: Spend;
  budget: TurnBudget;
  /** Called when running on is pointless. */
  stop(failure: HarnessFailure): void;
  /** Called before each wait for the provider. */
  notice?(text: string): void;
}

/** Carries one turn's model calls, putting the real credential in place of the turn's token. */
export class ModelBroker {
  /** The model that answered last. */
  model: string | undefined;
  /** Why the last call failed, if it did. */
  failure: HarnessFailure | undefined;
  readonly #options: ModelBrokerOptions;
  readonly #patience = new Patience();
  #open = 0;

  constructor(options: ModelBrokerOptions) {
    this.#options = options;
  }

  route(request: IncomingMessage, response: ServerResponse): boolean {
    if (!request.url?.startsWith(`${MODEL_PATH}/`)) return false;
    const { site, credential, spend, budget } = this.#options;
    const target = request.url.slice(MODEL_PATH.length);
    const url = credential.locate
      ? credential.locate(target)
      : inferenceUrl(credential.url, target);
    const exhausted = spend.exhausted(budget);
    if (!hasTurnToken(request, site)) {
      refuse(response, 401, "this is not a running turn's token");
    } else if (request.method !== "POST" || url === undefined) {
      refuse(response, 404, "Radial carries inference calls only");
    } else if (exhausted) {
      // Stopping here, and not when the last reply ends, lets that reply's submission through.
      this.#options.stop(exhausted);
      refuse(response, 402, exhausted.message);
    } else if (this.#open >= MAX_OPEN_CALLS) {
      refuse(response, 503, `a turn may have ${MAX_OPEN_CALLS} calls open at once; try again`);
    } else {
      void this.#call(request, response, url);
    }
    return true;
  }

  async #call(request: IncomingMessage, response: ServerResponse, url: string): Promise<void> {
    const { site, credential, spend } = this.#options;
    const signal = whileConnected(response, site.signal);
    /** What to charge if no counts arrive, or hanging up early would make a call free. */
    let estimate: (() => void) | undefined;
    let waiting = false;
    this.#open++;
    try {
      const body = await readBody(request, MAX_REQUEST_BYTES);
      if (!body) return refuse(response, 413, `a call may be ${MAX_REQUEST_BYTES} bytes at most`);
      const call = readCall(body.toString(), url, credential.storageFields?.(url));
      if ("refusal" in call) return refuse(response, 400, call.refusal);
      const free = COUNTS_TOKENS.test(url);
      const input = Math.ceil(body.length / BYTES_PER_TOKEN);
      if (!free) estimate = () => spend.add(call.model, { ...NO_TOKENS, input });
      const reply = await this.#send(request, { url, body, signal }, (on) => waiting = on);
      if (free || !reply.ok) return await relay(reply, response, signal);
      const { counted } = await this.#relayReply(reply, response, signal, call.model);
      if (!counted) estimate?.();
    } catch (error) {
      if (signal.aborted) {
        if (!waiting) estimate?.();
        return void response.destroy();
      }
      const message = redact(messageOf(error), credential.secrets());
      if (error instanceof UnavailableError) {
        this.failure = { kind: "error", message: `the model call failed: ${message}` };
      } else {
        this.#options.stop({ kind: "credential", message });
      }
      refuse(response, 502, message);
    } finally {
      this.#open--;
    }
  }

  /** Sends a call, and again after each refusal that will pass. `onWait` brackets the waits. */
  async #send(
    request: IncomingMessage,
    upstream: { url: string; body: Uint8Array; signal: AbortSignal },
    onWait: (waiting: boolean) => void,
  ): Promise<Response> {
    const { credential, notice } = this.#options;
    let renew = credential.renew?.bind(credential);
    for (let tries = 0;; tries++) {
      let waitMs: number | undefined;
      try {
        const headers = await credential.headers(request, upstream);
        const reply = await send(request, { ...upstream, headers });
        if (reply.ok) return reply;
        // Providers quote a key that they refuse.
        const body = redact(await errorText(reply), credential.secrets());
        if (SEARCH.test(upstream.url)) return new Response(body || null, reply);
        if (renew && (reply.status === 401 || reply.status === 403 && /expired/i.test(body))) {
          await renew(headers);
          renew = undefined;
          continue;
        }
        this.failure = refusalOf(reply, body);
        waitMs = this.#patience.afterRefusal(reply, body, tries);
        if (waitMs === undefined) {
          if (this.failure.kind !== "error") this.#options.stop(this.failure);
          return new Response(body || null, reply);
        }
      } catch (error) {
        waitMs = error instanceof UnavailableError ? this.#patience.afterSilence(tries) : undefined;
        if (waitMs === undefined) throw error;
        this.failure = failureOf(redact(messageOf(error), credential.secrets()), 503);
      }
      notice?.(`Trying again in ${Math.ceil(waitMs / 1000)} s: ${this.failure.message}`);
      onWait(true);
      await sleep(waitMs, undefined, { signal: upstream.signal });
      onWait(false);
    }
  }

  async #relayReply(
    reply: Response,
    response: ServerResponse,
    signal: AbortSignal,
    asked: string,
  ): Promise<Meter> {
    this.failure = undefined;
    this.#patience.answered();
    const meter = new Meter((model, added, call) => {
      this.model = model || this.model;
      this.#options.spend.add(model || asked, added, call);
    });
    const unframe = reply.headers.get("content-type") === EVENT_STREAM ? unframer() : undefined;
    await relay(reply, response, signal, (chunk) => meter.push(unframe?.(chunk) ?? chunk));
    meter.end();
    return meter;
  }
}

async function errorText({ body }: Response): Promise<string> {
  return (body && await readBody(body, MAX_ERROR_BYTES))?.toString() ?? "";
}

/** In a shape that the clients of all providers show to the agent. */
function refuse(response: ServerResponse, status: number, message: string): void {
  answerJson(response, status, { type: "error", error: { type: "radial_error", message } });
}
