import type { KeyObject } from "node:crypto";
import { strangelyOwn } from "../directory/clones.ts";
import { readRepos } from "../directory/repos.ts";
import { type Envelope, envelopeId, signedMessage } from "../envelope.ts";
import { type Admission, admit, parseAll, Signers } from "../gate.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";

/** Below this many, checking signatures on this thread is quicker than handing them to others. */
const PARALLEL_FROM = 64;
/** How many signatures are checked before the forged ones are counted. */
const WAVE = 128;
/**
 * Each good signature makes later waves larger. An honest peer's frame is soon one wave, which other
 * threads check while this one stores the frame before.
 */
const WAVE_GROWTH = 4;
/** How many refusals one run names. A peer that sends more at once is not checking what it holds. */
export const MAX_REFUSALS = 100;
/** Of the records in one frame. A full one of everyday records holds about half as many. */
const MAX_ITEMS_PER_FRAME = 120_000;

/** Admits a run of batches in order. One batch's signatures are checked while the last is stored. */
export class Intake {
  /** Whether part of a frame was left for the next pass. */
  deferred: boolean = false;
  private readonly total: Admission = { admitted: 0, waiting: 0, refusals: [] };
  private readonly reposRead = new Set<string>();
  /** How many good signatures it has checked, which is what a peer has earned in credit. */
  private genuine = 0;
  private storing: Promise<void> = Promise.resolve();

  constructor(private readonly space: PrivateSpace, private readonly signal: AbortSignal) {}

  /** Takes all of a batch from a file, whatever is wrong with some of it. */
  take(batch: Uint8Array[]): Promise<void> {
    const { envelopes, refusals } = parseAll(batch);
    return this.enqueue(envelopes, refusals, Infinity);
  }

  /** Takes a peer's batch, at a cost that only new and genuine envelopes can raise. */
  takeFrame(batch: Uint8Array[]): Promise<void> {
    const byId = new Map(batch.map((bytes) => [envelopeId(bytes), bytes]));
    for (const id of this.space.store.held([...byId.keys()])) byId.delete(id);
    const envelopes: Envelope[] = [];
    const refusals: RejectedDataError[] = [];
    let [items, bad] = [0, 0];
    for (const bytes of byId.values()) {
      if (items > MAX_ITEMS_PER_FRAME) {
        this.deferred = true;
        break;
      }
      const { envelopes: [envelope], refusals: [refusal] } = parseAll([bytes]);
      if (envelope) envelopes.push(envelope);
      else refusals.push(refusal);
      // One that fails may have been read to its end.
      items += envelope?.items ?? (refusal.reason === "newer envelope" ? 0 : bytes.length);
      if (refusal && refusal.reason !== "newer envelope" && ++bad > MAX_REFUSALS) throw tooMany();
    }
    return this.enqueue(envelopes, refusals, MAX_REFUSALS);
  }

  /** What has come of all the batches so far. */
  async settled(): Promise<Admission> {
    await this.storing;
    return this.total;
  }

  private async enqueue(
    envelopes: Envelope[],
    refusals: RejectedDataError[],
    maxForged: number,
  ): Promise<void> {
    this.space.remember(refusals);
    this.tally({ admitted: 0, waiting: 0, refusals });
    const signers = new Signers(this.space.directory.devices());
    const verifying = verifyInParallel(
      envelopes,
      signers,
      maxForged,
      WAVE + WAVE_GROWTH * this.genuine,
    );
    // The next `take` or `settled` reports a failure.
    verifying.then(({ size }) => this.genuine += size, () => {});
    await this.storing;
    this.storing = verifying.then((verified) => this.store(envelopes, verified));
    this.storing.catch(() => {});
  }

  private async store(envelopes: Envelope[], verified: Set<string>): Promise<void> {
    const { directory, quarantine, store, state } = this.space;
    const strange = strangelyOwn(this.space, envelopes);
    const admission = admit(this.space, envelopes, { verified });
    const cloned = strange.filter(({ id }) => store.has(id)).map(({ device }) => device);
    if (cloned.length > 0) state.update("cloned", (ids = []) => [...new Set([...ids, ...cloned])]);
    this.tally(admission);
    // A known author's envelope that waits may be from a device published since the last poll.
    const stale = admission.waiting > 0 ? quarantine.authors() : [];
    const due = new Set([...directory.unreadAuthors(), ...stale])
      .intersection(directory.authors()).difference(this.reposRead);
    for (const did of due) this.reposRead.add(did);
    await readRepos(this.space, due, this.signal);
  }

  private tally({ admitted, waiting, refusals }: Admission): void {
    this.total.admitted += admitted;
    this.total.waiting += waiting;
    this.total.refusals.push(...refusals.slice(0, MAX_REFUSALS - this.total.refusals.length));
  }
}

/** The ids whose signatures are good. The gate looks at the rest itself. */
async function verifyInParallel(
  envelopes: Envelope[],
  signers: Signers,
  maxForged: number,
  firstWave: number,
): Promise<Set<string>> {
  const verified = new Set<string>();
  if (envelopes.length < PARALLEL_FROM) return verified;
  const checks = [...Map.groupBy(envelopes, (envelope) => signers.keyOf(envelope))]
    .flatMap(([key, signed]) => {
      const imported = key && cryptoKey(key);
      return imported ? signed.map((envelope) => ({ imported, envelope })) : [];
    });
  let forged = 0;
  for (let wave = firstWave; checks.length > 0; wave *= forged > 0 ? 1 : WAVE_GROWTH) {
    await Promise.all(
      checks.splice(0, wave).map(async ({ imported, envelope }) => {
        const { id, cid, signature } = envelope;
        const message = signedMessage(envelope, cid);
        if (await crypto.subtle.verify("Ed25519", imported, signature, message)) verified.add(id);
        else forged++;
      }),
    );
    if (forged > maxForged) throw tooMany();
  }
  return verified;
}

function tooMany(): RejectedDataError {
  return new RejectedDataError("malformed frame", `over ${MAX_REFUSALS} of its envelopes are bad`);
}

function cryptoKey(key: KeyObject): CryptoKey {
  return key.toCryptoKey("Ed25519", false, ["verify"]) as CryptoKey;
}
