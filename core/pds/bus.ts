import { abortable } from "../abortable.ts";
import type { Actor, Bus, SyncOptions, SyncReport, WatchOptions, Write } from "../bus.ts";
import { RadialError, UnavailableError } from "../errors.ts";
import type { Accounts } from "../home.ts";
import type { BlobRef, Ref } from "../records/types.ts";
import { recordUri, splitUri } from "../records/uri.ts";
import type { Replica } from "../replica/replica.ts";
import { fetchBlob, uploadBlob } from "./blobs.ts";
import { Cursors } from "./cursors.ts";
import { type Ingest, ingestOwn } from "./ingest.ts";
import { NewestFirst } from "./newest-first.ts";
import { Reads } from "./reads.ts";
import { syncSpace, waitFor } from "./sync.ts";
import { UnansweredWrites } from "./unanswered.ts";
import { watchSpace } from "./wake.ts";
import { repoWrite, storedValue, writeRecords } from "./write.ts";

/** A public space: each member's records live in their own repo. It owns and closes the replica. */
export class PdsBus implements Bus {
  readonly #closing = new AbortController();
  readonly #context: Ingest;
  readonly #reads: Reads;
  #unanswered?: UnansweredWrites;
  #confirmed = false;
  /** Until it ends its repos count as unread, so another sync would download them again. */
  #firstSync?: Promise<unknown>;

  /** `onConfirmed` is called once, when the space is known to exist. */
  constructor(
    home: Accounts,
    readonly replica: Replica,
    private readonly onConfirmed?: () => void,
  ) {
    this.#context = { home, replica, cursors: new Cursors(replica), signal: this.#closing.signal };
    this.#reads = new Reads(this.#context);
  }

  async sync(options: SyncOptions = {}): Promise<SyncReport> {
    const { onUsable, signal = this.#closing.signal } = options;
    if (this.#firstSync) await abortable(this.#firstSync, signal);
    const first = onUsable && !this.#context.cursors.commit(splitUri(this.replica.space).did);
    const syncing = first
      ? this.#syncNewestFirst(options, onUsable)
      : syncSpace(this.#reads, () => this.#readable(), options);
    if (first) this.#firstSync = syncing.catch(() => {}).then(() => this.#firstSync = undefined);
    const report = await syncing;
    this.#settle();
    return report;
  }

  async #syncNewestFirst(options: SyncOptions, onUsable: () => void): Promise<SyncReport> {
    const newestFirst = new NewestFirst(this.#context);
    const reads = new Reads({ ...this.#context, newestFirst });
    const report = await syncSpace(reads, () => this.#readable(), options)
      .finally(() => this.#closing.signal.aborted ? reads.idle() : undefined);
    if (await newestFirst.store(onUsable)) return report;
    return await syncSpace(this.#reads, () => this.#readable(), options);
  }

  unread(): string[] {
    const read = this.#context.cursors.read();
    return this.#readable().filter((did) => !read.has(did));
  }

  async write(actor: Actor, writes: Write[], signal?: AbortSignal): Promise<Ref[]> {
    this.#checkPublic(actor, writes);
    this.#unanswered ??= new UnansweredWrites(this.replica);
    return await this.#unanswered.send(actor.did, writes, (due) => this.#send(actor, due, signal));
  }

  async #send(actor: Actor, writes: Write[], signal?: AbortSignal): Promise<Ref[]> {
    const outgoing = writes.map(repoWrite);
    const { refs, rev } = await writeRecords(this.#context.home, actor, outgoing, signal);
    if (rev !== undefined) {
      const puts = refs.map((ref, i) => ({ ...ref, rev, value: storedValue(outgoing[i]) }));
      await ingestOwn(this.#context, actor.did, rev, puts);
    } else if (refs.some(({ uri, cid }) => this.replica.record(uri)?.cid !== cid)) {
      const { failure } = await waitFor(this.#reads.read(actor.did), false, signal);
      if (failure) {
        throw new UnavailableError(`the record is stored, but could not be read back: ${failure}`);
      }
    }
    this.#settle();
    return refs;
  }

  async putBlob(
    actor: Actor,
    bytes: Uint8Array,
    mimeType: string,
    signal?: AbortSignal,
  ): Promise<BlobRef> {
    this.#checkPublic(actor, []);
    return await uploadBlob(this.#context.home, actor, bytes, mimeType, signal);
  }

  getBlob(did: string, cid: string, signal?: AbortSignal): Promise<Uint8Array> {
    return fetchBlob(this.#context.home, did, cid, signal);
  }

  watch(options: WatchOptions): void {
    const signal = AbortSignal.any([options.signal, this.#closing.signal]);
    watchSpace(this.#context.home, this.replica, () => this.#readable(), { ...options, signal });
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    await Promise.all([this.#reads.idle(), this.#firstSync]);
    this.replica.close();
  }

  /** A did:key has no repo, so in a public space there is nothing to read or wait for. */
  #readable(): string[] {
    return this.replica.index.space().readable.filter((did) => !did.startsWith("did:key:"));
  }

  #settle(): void {
    this.replica.settle();
    if (this.#confirmed || !this.replica.record(this.replica.space)) return;
    this.onConfirmed?.();
    this.#confirmed = true;
  }

  /** Fails closed: nothing is published for a space that is not known to be public. */
  #checkPublic(actor: Actor, writes: Write[]): void {
    const { space } = this.replica;
    const founding = writes.find(({ kind, rkey }) => recordUri(actor.did, kind, rkey) === space);
    const known = [this.replica.record(space), founding].flatMap((record) => record?.value ?? []);
    if (known.some((value) => "private" in value && value.private)) {
      throw new RadialError(
        `${space} is private, so its records must not go to a PDS; accept a ticket for it`,
      );
    }
    if (known.length === 0) {
      throw new RadialError(
        `no public space ${space} has been read; check the reference, or accept a ticket if it is private`,
      );
    }
    for (const write of writes) {
      const foreign = write.kind === "space"
        ? write !== founding
        : "space" in write.value && write.value.space !== space;
      if (foreign) {
        throw new RadialError(
          `a ${write.kind} record of another space cannot be written to ${space}; name its own space`,
        );
      }
    }
  }
}
