import type { Buffer } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf, RadialError } from "../../core/errors.ts";
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from "../../core/records/attachment.ts";
import { MAX_CALL_BYTES, SIDECAR_PATH, type SidecarReply } from "../../core/sidecar/calls.ts";
import { parseJson } from "../../core/text/json.ts";
import { clip } from "../../core/text/terminal.ts";
import { answerJson, readBody } from "../broker/proxy.ts";
import { hasTurnToken } from "../broker/token.ts";
import { redact } from "../text/redact.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { Submission, TurnJob } from "./job.ts";
import { type Steering, UnreadError } from "./steering.ts";
import { type SubmissionContext, submissionOf } from "./submission.ts";

const MAX_ERROR_LENGTH = 4000;
const MAX_SEARCH_BYTES = 16 * 1024;
const MAX_ATTACHED_BYTES = MAX_ATTACHMENTS * MAX_ATTACHMENT_BYTES;

export interface SidecarOptions extends SubmissionContext, Pick<TurnJob, "holds" | "submit"> {
  site: Pick<TurnSite, "token" | "signal">;
  steering: Pick<Steering, "catchUp" | "requireRead" | "seen" | "close">;
}

/** Answers one turn's sidecar. It takes one submission at a time, and none after a success. */
export class SidecarHandler {
  submitted: Submission["kind"] | undefined;
  /** Why the last call was refused. */
  refusal: string | undefined;
  readonly #options: SidecarOptions;
  readonly #accepted = Promise.withResolvers<void>();
  #busy = false;
  #recording: Promise<unknown> | undefined;

  constructor(options: SidecarOptions) {
    this.#options = options;
  }

  /** Resolves when a submission has been accepted. */
  get accepted(): Promise<void> {
    return this.#accepted.promise;
  }

  /** Resolves when no call that has fully arrived is undecided. */
  async settled(): Promise<void> {
    await this.#recording?.catch(() => {});
  }

  route(request: IncomingMessage, response: ServerResponse): boolean {
    if (!request.url?.startsWith(SIDECAR_PATH)) return false;
    const reply = (status: number, body: SidecarReply): void => answerJson(response, status, body);
    if (!hasTurnToken(request, this.#options.site)) {
      reply(401, {
        error: "this is not a running turn's token; leave RADIAL_TURN_TOKEN as it is",
      });
    } else if (request.method !== "POST") {
      reply(405, { error: "sidecar calls are POSTs; use the `radial` command" });
    } else if (this.submitted) {
      reply(409, { error: `this turn has already handed in its ${this.submitted}; stop now` });
    } else if (request.url === `${SIDECAR_PATH}search`) {
      this.#search(request).then(
        (message) => reply(200, { message }),
        (error) => reply(error instanceof RadialError ? 400 : 500, { error: messageOf(error) }),
      );
    } else if (this.#busy) {
      reply(409, { error: "an earlier call is still being recorded; wait for its answer" });
    } else {
      this.#busy = true;
      this.#take(request).finally(() => this.#busy = false).then(
        (kind) => reply(200, { message: `The ${kind} is recorded. The turn is over: stop now.` }),
        (error) => {
          const whole = redact(messageOf(error), this.#options.secrets());
          this.refusal = clip(whole, MAX_ERROR_LENGTH);
          if (error instanceof UnreadError) reply(409, { error: whole });
          else reply(error instanceof RadialError ? 400 : 500, { error: this.refusal });
        },
      );
    }
    return true;
  }

  async #search(request: IncomingMessage): Promise<string> {
    const body = await readBody(request, MAX_SEARCH_BYTES);
    if (!body) throw new RadialError("the search is too long; give a few words");
    this.#assertHeld();
    const { answerSearch } = await import("./search.ts");
    return await answerSearch(this.#options.index, parseJson(body.toString()));
  }

  async #take(request: IncomingMessage): Promise<Submission["kind"]> {
    const body = await readBody(request, MAX_CALL_BYTES + 1 + MAX_ATTACHED_BYTES);
    const json = body?.includes(0) ? body.subarray(0, body.indexOf(0)) : body;
    if (!body || !json || json.length > MAX_CALL_BYTES) {
      throw new RadialError(`the call is over ${MAX_CALL_BYTES} bytes; shorten it`);
    }
    const attached = body.subarray(json.length + 1);
    const name = request.url!.slice(SIDECAR_PATH.length);
    return await (this.#recording = this.#record(name, parseJson(json.toString()), attached));
  }

  async #record(name: string, content: unknown, attached: Buffer): Promise<Submission["kind"]> {
    this.#assertHeld();
    const { steering } = this.#options;
    // Before the forge is asked to open anything, and again after the time that took.
    await steering.catchUp();
    const submission = await submissionOf(name, content, this.#options, attached);
    this.#assertHeld();
    steering.requireRead();
    if (submission.kind === "artifact") {
      Object.assign(submission.input, {
        inputs: this.#options.request.inputs,
        saw: steering.seen(),
      });
    }
    await this.#options.submit(submission);
    steering.close();
    this.#accepted.resolve();
    return this.submitted = submission.kind;
  }

  #assertHeld(): void {
    if (this.#options.holds() && !this.#options.site.signal.aborted) return;
    throw new RadialError("this turn no longer holds its request; stop now");
  }
}
