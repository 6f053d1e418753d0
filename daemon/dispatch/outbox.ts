// Work is made durable first and written second, so that neither a crash nor an outage loses it.
//
// Say a turn submits a plan while the agent's PDS is down. `post` stores it in the ledger with the URI
// that it will have, and the turn ends. Each pass of the loop calls `flush`, which tries to write it.
// If the daemon dies just after the PDS took it, the next one finds that URI in the replica and only
// clears the entry. If the request was settled meanwhile, the plan stays in the ledger, unwritten.
import { draftArtifact } from "../../core/actions/artifact.ts";
import { draftMessage } from "../../core/actions/message.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { draftReview } from "../../core/actions/review.ts";
import { draftSpend } from "../../core/actions/spend.ts";
import { draftReceipt } from "../../core/actions/steer.ts";
import { write } from "../../core/actions/write.ts";
import type { Actor, Write } from "../../core/bus.ts";
import type { TurnState, TurnView } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { nextTid } from "../../core/records/tid.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef, pin, recordUri, sameRef } from "../../core/records/uri.ts";
import type { OutboxEntry, PendingRecord } from "../ledger/outbox.ts";
import type { Retrier } from "./retrier.ts";
import type { Context } from "./context.ts";
import type { Space } from "./space.ts";

type Needs = Pick<Context, "ledger" | "log" | "wake">;

const MAX_BACKOFF_MS = 15_000;
const MAX_AGE_MS = 7 * 86_400_000;
const ENDINGS: Partial<Record<PendingRecord["kind"], TurnState>> = {
  question: "asked",
  decline: "declined",
};

type Drafted = Exclude<PendingRecord, { kind: "checks" }>;

function draftOf({ index }: Space, actor: Actor, record: Drafted): Write {
  if (record.kind === "artifact") return draftArtifact(index, actor, record.input);
  if (record.kind === "review") return draftReview(index, actor, record.input);
  if (record.kind === "receipt") return draftReceipt(index, actor, record.input);
  if (record.kind !== "spend") return draftMessage(index, actor, record.input);
  const { request, target = index.targetOf(request.uri)?.uri } = record.input;
  if (target === undefined) throw new RadialError("its request is gone");
  return draftSpend(index, actor, { ...record.input, target });
}

/** A message that settles nothing has no derived key, so it gets one that outlives a restart. */
function keyed(record: PendingRecord): PendingRecord {
  if (record.kind !== "question" && record.kind !== "notice") return record;
  return { kind: record.kind, input: { key: nextTid(), ...record.input } };
}

export class Outbox {
  /** Entries that have not been tried, so that the replica is as current as their turn found it. */
  private readonly fresh = new Set<number>();

  constructor(
    private readonly context: Needs,
    private readonly spaces: ReadonlyMap<string, Space>,
    private readonly retrier: Retrier,
  ) {}

  /** Throws if the record could never count. Once it returns, the record will not be lost. */
  post(space: Space, item: Pick<OutboxEntry, "actor" | "record" | "subject" | "turn">): void {
    const { ledger, wake } = this.context;
    const { actor, turn } = item;
    const record = keyed(item.record);
    const drafted = record.kind === "checks" ? undefined : draftOf(space, actor, record);
    const uri = drafted && recordUri(actor.did, drafted.kind, drafted.rkey);
    const entry = { space: space.uri, actor, record, subject: pin(item.subject), uri, turn };
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.update(turn, { state: "submitted" });
      this.fresh.add(ledger.outbox.add({ ...entry, since: Date.now() }).id);
    });
    wake();
  }

  /** Tells a request's author something, without parking it. One `key` makes one message. */
  tell(space: Space, actor: Actor, request: RequestView, key: string, body: string): void {
    const input = { target: request.target, body, mentions: [request.author], key };
    try {
      this.post(space, { actor, record: { kind: "notice", input }, subject: request });
    } catch (error) {
      this.context.log.warn(`Could not tell ${request.author}: ${messageOf(error)}`);
    }
  }

  /** Tells the space what a turn that has ended used, so that every member sees one total. */
  account(turn: TurnView, actor: Actor, target?: string): void {
    const { ledger } = this.context;
    const { id, space, request, startedAt, model, usage } = turn;
    if (!usage || usage.inputTokens + usage.outputTokens + (usage.costMicroUsd ?? 0) === 0) return;
    const result = turn.result?.uri ?? ledger.outbox.all().find((entry) => entry.turn === id)?.uri;
    const input = { target, request, turn: `${id} ${startedAt}`, result, model, usage };
    const record = { kind: "spend", input } as const;
    this.fresh.add(
      ledger.outbox.add({ space, actor, record, subject: request, since: Date.now() }).id,
    );
  }

  /** Since when each request or artifact has had a result waiting, by `uri#cid`. */
  unwritten(): Map<string, number> {
    const results = this.pending().filter(({ record }) =>
      !["notice", "spend", "receipt"].includes(record.kind)
    );
    return new Map(results.map(({ subject, since }) => [formatRef(subject), since]));
  }

  /** Entries for a space that is no longer configured stay in the ledger until it is again. */
  pending(): OutboxEntry[] {
    return this.context.ledger.outbox.all().filter(({ space }) => this.spaces.has(space));
  }

  flush(): void {
    for (const entry of this.pending()) {
      this.retrier.run({
        key: `outbox ${entry.id}`,
        what: `write the ${entry.record.kind} for ${entry.subject.uri}`,
        maxBackoffMs: MAX_BACKOFF_MS,
        work: () => this.deliver(this.spaces.get(entry.space)!, entry),
      });
    }
  }

  private async deliver(space: Space, entry: OutboxEntry): Promise<void> {
    const { actor, record } = entry;
    if (!this.fresh.delete(entry.id)) await space.reader.refresh();
    const written = entry.uri === undefined ? undefined : space.bus.replica.record(entry.uri);
    if (written) return this.finish(entry, written);
    const obsolete = this.obsolete(space, entry);
    if (obsolete) return this.keep(entry, obsolete);
    if (record.kind === "checks") {
      return this.finish(entry, await recordChecks(space.acting(actor), record.input));
    }
    let drafted: Write;
    try {
      drafted = draftOf(space, actor, record);
    } catch (error) {
      return this.keep(entry, messageOf(error));
    }
    this.finish(entry, await write(space.acting(actor), drafted));
    if (record.kind === "artifact" && record.input.commit) space.listHeadsNow();
  }

  private obsolete({ index }: Space, { record, subject, since }: OutboxEntry): string | undefined {
    if (Date.now() > since + MAX_AGE_MS) return "it could not be written for a week";
    if (record.kind === "spend" || record.kind === "receipt") return undefined;
    if (record.kind === "checks") {
      const artifact = index.artifact(subject.uri);
      return sameRef(artifact, subject) && !artifact?.checks ? undefined : "it is no longer needed";
    }
    const request = index.request(subject.uri);
    if (!request || !sameRef(request, subject)) return "the request is gone or was rewritten";
    if (request.ended) return "the goal has ended";
    // One that waits again, on a later version of its input, still takes the work that it had.
    if (["open", "parked", "waiting"].includes(request.state)) return undefined;
    return `the request is already ${request.state}`;
  }

  private finish({ id, turn, record }: OutboxEntry, result: Ref): void {
    const { ledger, log } = this.context;
    const state = ENDINGS[record.kind] ?? "done";
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.update(turn, { state, result: pin(result) });
      ledger.outbox.remove(id);
    });
    log.info(`Wrote the ${record.kind} ${result.uri}`, { turn, record: result.uri });
  }

  private keep({ id, turn, record, subject }: OutboxEntry, cause: string): void {
    const { ledger, log } = this.context;
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.keep(turn, record, cause);
      ledger.outbox.remove(id);
    });
    const where = turn === undefined ? "" : `; \`radiald turn logs ${turn}\` shows it`;
    log.warn(`Did not write the ${record.kind} for ${subject.uri}: ${cause}${where}`, { turn });
  }
}
