import type { KeyObject } from "node:crypto";
import { readRepos } from "../directory/repos.ts";
import { type Envelope, signedMessage } from "../envelope.ts";
import { type Admission, admit, parseAll, Signers } from "../gate.ts";
import type { PrivateSpace } from "../space.ts";

/** Below this many, checking signatures on this thread is quicker than handing them to others. */
const PARALLEL_FROM = 64;
/** How many refusals one run names. */
export const MAX_REFUSALS = 100;

/** Admits a run of batches in order. One batch's signatures are checked while the last is stored. */
export class Intake {
  private readonly total: Admission = { admitted: 0, waiting: 0, refusals: [] };
  private readonly reposRead = new Set<string>();
  private storing: Promise<void> = Promise.resolve();

  constructor(private readonly space: PrivateSpace, private readonly signal: AbortSignal) {}

  async take(batch: Uint8Array[]): Promise<void> {
    const { envelopes, refusals } = parseAll(batch);
    this.space.remember(refusals);
    this.tally({ admitted: 0, waiting: 0, refusals });
    const verifying = verifyInParallel(envelopes, new Signers(this.space.directory.devices()));
    await this.storing;
    this.storing = verifying.then((verified) => this.store(envelopes, verified));
    // The next `take` or `settled` reports a failure.
    this.storing.catch(() => {});
  }

  /** What has come of all the batches so far. */
  async settled(): Promise<Admission> {
    await this.storing;
    return this.total;
  }

  private async store(envelopes: Envelope[], verified: Set<string>): Promise<void> {
    const { directory, quarantine } = this.space;
    const admission = admit(this.space, envelopes, { verified });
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
async function verifyInParallel(envelopes: Envelope[], signers: Signers): Promise<Set<string>> {
  const verified = new Set<string>();
  if (envelopes.length < PARALLEL_FROM) return verified;
  const byKey = Map.groupBy(envelopes, (envelope) => signers.keyOf(envelope));
  await Promise.all([...byKey].flatMap(([key, signed]) => {
    const imported = key && cryptoKey(key);
    return imported
      ? signed.map(async (envelope) => {
        const { id, cid, signature } = envelope;
        const message = signedMessage(envelope, cid);
        if (await crypto.subtle.verify("Ed25519", imported, signature, message)) verified.add(id);
      })
      : [];
  }));
  return verified;
}

function cryptoKey(key: KeyObject): CryptoKey {
  return key.toCryptoKey("Ed25519", false, ["verify"]) as CryptoKey;
}
