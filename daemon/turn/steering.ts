// Passes on what people write during a turn, and keeps a submission from overtaking it.
//
// Bob steers while the model is already composing its `radial artifact submit`. The message goes to
// the harness at once, which holds it for the next model call. The submission comes first, finds the
// message unheard and is refused. The next call has both the refusal and the message; the harness
// reports that, a receipt is written, and the second submission goes through.
import { MAX_RECEIVED } from "../../core/actions/steer.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { linksIn } from "../../core/records/attachment.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { HarnessRun } from "../harness/harness.ts";
import type { AttachedFiles } from "./attached-files.ts";
import type { TurnJob } from "./job.ts";
import type { TurnLog } from "./log.ts";
import { type News, newsFor } from "./news.ts";

/** Of what is passed on at once. Anyone can fill a thread, and the model's context is finite. */
export const MAX_NEWS_LENGTH = 200_000;

type Job = Pick<TurnJob, "index" | "request" | "watch" | "catchUp" | "acknowledge">;

interface Batch {
  refs: Ref[];
  text: string;
  /** The harness could not take it, so only a refusal can carry it. */
  returned?: boolean;
}

/** A submission's refusal that carries messages, and so is not cut short. */
export class UnreadError extends RadialError {}

export class Steering {
  /** Set once there is a sandbox, for the files that messages link to. */
  files: Pick<AttachedFiles, "deliver"> | undefined;
  readonly #job: Job;
  readonly #log: TurnLog;
  readonly #bundled: News[];
  /** What is in the bundle or in a batch, by `uri#cid`. */
  readonly #known: Set<string>;
  readonly #heard: Ref[] = [];
  readonly #unheard = new Set<Batch>();
  #run: Pick<HarnessRun, "say"> | undefined;
  #closed = false;

  /** Make it in the same step as the bundle. */
  constructor(job: Job, log: TurnLog) {
    this.#job = job;
    this.#log = log;
    this.#bundled = newsFor(job.index, job.request);
    this.#known = new Set(this.#bundled.map(({ ref }) => formatRef(ref)));
  }

  /** What the agent has been given, in its bundle or since. */
  seen(): Ref[] {
    return [...this.#bundled.map(({ ref }) => ref), ...this.#heard];
  }

  /** Gives a harness its prompt, and from then on the news. A second harness gets both afresh. */
  start(run: Pick<HarnessRun, "say">, prompt: string, signal: AbortSignal): void {
    if (!this.#run) this.#job.watch?.(signal, () => this.#look());
    for (const ref of [...this.#heard.splice(0), ...[...this.#unheard].flatMap((b) => b.refs)]) {
      this.#known.delete(formatRef(ref));
    }
    this.#unheard.clear();
    this.#run = run;
    run.say(prompt).then((heard) => {
      const steers = this.#bundled.filter(({ steers }) => steers);
      if (heard) this.#acknowledge(steers.map(({ ref }) => ref));
    });
    this.#look();
  }

  /** Asks the members' repos for what has not come by itself yet, then does as `requireRead`. */
  async catchUp(): Promise<void> {
    await this.#job.catchUp?.();
    this.requireRead();
  }

  /** Throws what the agent must read before it submits. */
  requireRead(): void {
    this.#look();
    if (this.#unheard.size === 0) return;
    const returned = [...this.#unheard].filter(({ returned }) => returned);
    returned.forEach((batch) => this.#delivered(batch));
    throw new UnreadError([
      "nothing was handed in, because the team has written since your last step. Read that, " +
      "change what it calls for, and submit again.",
      ...returned.map(({ text }) => text),
      ...this.#unheard.size > 0
        ? [
          "It reaches you once this command has ended. A subagent must first return to its caller.",
        ]
        : [],
    ].join("\n\n"));
  }

  /** After a submission, a message would only cost another model call. */
  close(): void {
    this.#closed = true;
  }

  #look(): void {
    const run = this.#run;
    if (!run || this.#closed) return;
    try {
      for (let batch; (batch = this.#nextBatch());) this.#pass(run, batch);
    } catch (error) {
      this.#log.add({ kind: "notice", text: `Could not read the thread: ${messageOf(error)}` });
    }
  }

  #nextBatch(): Batch | undefined {
    const { index, request } = this.#job;
    let room = MAX_NEWS_LENGTH - [...this.#unheard].reduce((sum, { text }) => sum + text.length, 0);
    const batch: Batch = { refs: [], text: "" };
    for (const { ref, text } of newsFor(index, request)) {
      if (room <= 0) break;
      if (this.#known.has(formatRef(ref))) continue;
      this.#known.add(formatRef(ref));
      const entry = `\n\n${text()}`;
      room -= entry.length;
      batch.refs.push(ref);
      batch.text += entry;
    }
    if (batch.refs.length === 0) return undefined;
    return { ...batch, text: `# From the team, while you work (${this.#known.size})${batch.text}` };
  }

  #pass(run: Pick<HarnessRun, "say">, batch: Batch): void {
    this.#unheard.add(batch);
    const say = (files?: string): Promise<boolean> =>
      run.say(batch.text = [batch.text, files].filter(Boolean).join("\n\n"));
    const linked = linksIn(batch.text).length > 0 && this.files?.deliver(batch.text);
    (linked ? linked.then(say, () => say()) : say()).then((heard) => {
      if (!heard) batch.returned = true;
      else if (this.#unheard.has(batch)) this.#delivered(batch);
    });
  }

  #delivered(batch: Batch): void {
    this.#unheard.delete(batch);
    this.#heard.push(...batch.refs);
    this.#log.add({ kind: "notice", text: batch.text });
    this.#acknowledge(batch.refs);
    this.#look();
  }

  #acknowledge(refs: Ref[]): void {
    const { index, request, acknowledge } = this.#job;
    try {
      const deliveries = index.request(request.uri)?.deliveries ?? [];
      const told = new Set(deliveries.filter(({ at }) => at).map(formatRef));
      const fresh = refs.filter((ref) => !told.has(formatRef(ref)));
      for (let at = 0; at < fresh.length; at += MAX_RECEIVED) {
        acknowledge?.(fresh.slice(at, at + MAX_RECEIVED));
      }
    } catch (error) {
      this.#log.add({ kind: "notice", text: `Could not write a receipt: ${messageOf(error)}` });
    }
  }
}
