// Work is made durable first and written second, so that neither a crash nor an outage loses it.
import { draftArtifact } from "../../core/actions/artifact.ts";
import { draftMessage } from "../../core/actions/message.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { draftReview } from "../../core/actions/review.ts";
import { write } from "../../core/actions/write.ts";
import type { Actor, Write } from "../../core/bus.ts";
import type { TurnState } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import { nextTid } from "../../core/records/tid.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef, pin, recordUri, sameRef } from "../../core/records/uri.ts";
import type { OutboxEntry, Parcel } from "../ledger/outbox.ts";
import type { Chores } from "./chores.ts";
import type { Context } from "./context.ts";
import type { Space } from "./space.ts";

const MAX_BACKOFF_MS = 15_000;
const MAX_AGE_MS = 7 * 86_400_000;
const ENDINGS: Partial<Record<Parcel["kind"], TurnState>> = {
  question: "asked",
  decline: "declined",
};

type Drafted = Exclude<Parcel, { kind: "checks" }>;

function draftOf({ index }: Space, actor: Actor, parcel: Drafted): Write {
  if (parcel.kind === "artifact") return draftArtifact(index, actor, parcel.input);
  if (parcel.kind === "review") return draftReview(index, actor, parcel.input);
  return draftMessage(index, actor, parcel.input);
}

/** A message that settles nothing has no derived key, so it gets one that outlives a restart. */
function keyed(parcel: Parcel): Parcel {
  if (parcel.kind !== "question" && parcel.kind !== "notice") return parcel;
  return { kind: parcel.kind, input: { key: nextTid(), ...parcel.input } };
}

export class Outbox {
  /** Entries that have not been tried, so that the replica is as current as their turn found it. */
  private readonly fresh = new Set<number>();

  constructor(
    private readonly context: Context,
    private readonly spaces: Map<string, Space>,
    private readonly chores: Chores,
  ) {}

  /** Throws if the record could never count. Once it returns, the record will not be lost. */
  post(space: Space, item: Pick<OutboxEntry, "actor" | "parcel" | "subject" | "turn">): void {
    const { ledger, wake } = this.context;
    const { actor, turn } = item;
    const parcel = keyed(item.parcel);
    const drafted = parcel.kind === "checks" ? undefined : draftOf(space, actor, parcel);
    const uri = drafted && recordUri(actor.did, drafted.kind, drafted.rkey);
    const entry = { space: space.uri, actor, parcel, subject: pin(item.subject), uri, turn };
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.update(turn, { state: "submitted" });
      this.fresh.add(ledger.outbox.add({ ...entry, since: Date.now() }).id);
    });
    wake();
  }

  /** Since when each request or artifact has had a result waiting, by `uri#cid`. */
  unwritten(): Map<string, number> {
    const results = this.pending().filter(({ parcel }) => parcel.kind !== "notice");
    return new Map(results.map(({ subject, since }) => [formatRef(subject), since]));
  }

  /** Entries for a space that is no longer configured stay in the ledger until it is again. */
  pending(): OutboxEntry[] {
    return this.context.ledger.outbox.all().filter(({ space }) => this.spaces.has(space));
  }

  flush(): void {
    for (const entry of this.pending()) {
      this.chores.run({
        key: `outbox ${entry.id}`,
        what: `write the ${entry.parcel.kind} for ${entry.subject.uri}`,
        maxBackoffMs: MAX_BACKOFF_MS,
        work: () => this.deliver(this.spaces.get(entry.space)!, entry),
      });
    }
  }

  private async deliver(space: Space, entry: OutboxEntry): Promise<void> {
    const { actor, parcel } = entry;
    if (!this.fresh.delete(entry.id)) await space.reader.refresh();
    const written = entry.uri === undefined ? undefined : space.bus.replica.record(entry.uri);
    if (written) return this.finish(entry, written);
    const obsolete = this.obsolete(space, entry);
    if (obsolete) return this.keep(entry, obsolete);
    if (parcel.kind === "checks") {
      return this.finish(entry, await recordChecks(space.acting(actor), parcel.input));
    }
    let drafted: Write;
    try {
      drafted = draftOf(space, actor, parcel);
    } catch (error) {
      return this.keep(entry, messageOf(error));
    }
    this.finish(entry, await write(space.acting(actor), drafted));
  }

  private obsolete({ index }: Space, { parcel, subject, since }: OutboxEntry): string | undefined {
    if (Date.now() > since + MAX_AGE_MS) return "it could not be written for a week";
    if (parcel.kind === "checks") {
      const artifact = index.artifact(subject.uri);
      return sameRef(artifact, subject) && !artifact?.checks ? undefined : "it is no longer needed";
    }
    const request = index.request(subject.uri);
    if (!request || !sameRef(request, subject)) return "the request is gone or was rewritten";
    if (request.ended) return "the goal has ended";
    if (request.state === "open" || request.state === "parked") return undefined;
    return `the request is already ${request.state}`;
  }

  private finish({ id, turn, parcel }: OutboxEntry, result: Ref): void {
    const { ledger, log } = this.context;
    const state = ENDINGS[parcel.kind] ?? "done";
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.update(turn, { state, result: pin(result) });
      ledger.outbox.remove(id);
    });
    log.info(`Wrote the ${parcel.kind} ${result.uri}`, { turn, record: result.uri });
  }

  private keep({ id, turn, parcel, subject }: OutboxEntry, cause: string): void {
    const { ledger, log } = this.context;
    ledger.transaction(() => {
      if (turn !== undefined) ledger.turns.keep(turn, parcel, cause);
      ledger.outbox.remove(id);
    });
    const where = turn === undefined ? "" : `; \`radiald turn logs ${turn}\` shows it`;
    log.warn(`Did not write the ${parcel.kind} for ${subject.uri}: ${cause}${where}`, { turn });
  }
}
