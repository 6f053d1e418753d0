import { RadialError, UnavailableError, UsageError } from "../errors.ts";
import { isRecent } from "../recent.ts";
import type { DidDocument } from "./resolve.ts";
import { ED25519_DID, isDid, isHandle, normalizeActor } from "./syntax.ts";

const DOCUMENT_TTL_MS = 60 * 60_000;
const HANDLE_TTL_MS = 24 * 60 * 60_000;
const HANDLE_RETRY_MS = 10 * 60_000;

export interface DocumentOptions {
  /** Ask the source, and fail if it cannot be reached. */
  fresh?: boolean;
  maxAgeMs?: number;
  signal?: AbortSignal;
}

export interface Entry {
  did: string;
  document: DidDocument;
  fetchedAt: number;
  /** Whether `document.handle` pointed back at the DID, and when that was asked. */
  handleCheck?: { verified: boolean; at: number };
}

/** Where the cache is kept. */
export interface IdentityStore {
  read(did: string): Entry | undefined;
  all(): Entry[];
  write(entry: Entry): void | Promise<void>;
}

/** DID documents and verified handles, cached. Only the async methods use the network. */
export class Identities {
  readonly #entries = new Map<string, Entry | undefined>();
  /** By handle. A handle that changes hands is cached for both accounts, and the later check wins. */
  #owners?: Map<string, Entry>;

  constructor(private readonly store: IdentityStore) {}

  /** The handle last seen to belong to `did`, unless it has since been seen to be another's. */
  handleOf(did: string): string | undefined {
    const entry = this.#entry(did);
    const handle = entry?.handleCheck?.verified ? entry.document.handle : undefined;
    return handle !== undefined && this.didOf(handle) === did ? handle : undefined;
  }

  /** The DID last seen to own `handle`. */
  didOf(handle: string): string | undefined {
    this.#owners ??= this.#readOwners();
    return this.#owners.get(normalizeActor(handle))?.did;
  }

  #readOwners(): Map<string, Entry> {
    for (const entry of this.store.all()) {
      if (entry.document && !this.#entries.get(entry.did)) this.#entries.set(entry.did, entry);
    }
    const verified = [...this.#entries.values()]
      .flatMap((entry) => entry?.handleCheck?.verified && entry.document.handle ? [entry] : [])
      .sort((a, b) => a.handleCheck!.at - b.handleCheck!.at);
    return new Map(verified.map((entry) => [entry.document.handle!, entry]));
  }

  /** The cached document while it is recent, or while its source cannot be reached. */
  async document(
    did: string,
    { fresh = false, maxAgeMs = DOCUMENT_TTL_MS, signal }: DocumentOptions = {},
  ): Promise<DidDocument> {
    const held = this.#entry(did);
    if (held && !fresh && isRecent(held.fetchedAt, maxAgeMs)) return held.document;
    const { fetchDocument } = await import("./resolve.ts");
    try {
      const document = await fetchDocument(did, signal);
      const handleCheck = held?.document.handle === document.handle ? held?.handleCheck : undefined;
      await this.#store({ did, document, fetchedAt: Date.now(), handleCheck });
      return document;
    } catch (error) {
      if (held && !fresh && error instanceof UnavailableError) return held.document;
      throw error;
    }
  }

  /** Makes the next `document` call ask again. */
  expire(did: string): void {
    const held = this.#entry(did);
    if (held) held.fetchedAt = 0;
  }

  /** The DID that a user means. A handle is looked up afresh, since a grant may follow. */
  async resolveActor(input: string, signal?: AbortSignal): Promise<string> {
    const name = normalizeActor(input);
    if (name.startsWith("did:key:") && !ED25519_DID.test(name)) {
      throw new UsageError(
        `${name.slice(0, 100)} is not a whole did:key, which has 56 characters and starts with ` +
          "did:key:z6Mk; copy all of it, or use `radial invite`",
      );
    }
    if (isDid(name)) return name;
    if (!isHandle(name)) {
      throw new UsageError(
        `${JSON.stringify(input.slice(0, 100))} is neither a handle nor a DID; ` +
          "write it as alice.example.com or did:plc:…",
      );
    }
    const { lookUpHandle } = await import("./resolve.ts");
    const did = await lookUpHandle(name, signal);
    if (!did) {
      throw new RadialError(
        `no account was found with the handle ${name}; check the spelling and the network, or give the DID`,
      );
    }
    const document = await this.document(did, { fresh: true, signal });
    if (document.handle !== name) {
      throw new RadialError(
        `the handle ${name} points at ${did}, which does not claim it; give the DID if you trust it`,
      );
    }
    await this.#noteHandle(did, true);
    return did;
  }

  /** Checks the handles not checked lately. One that cannot be checked now stays as it was. */
  async learnHandles(dids: Iterable<string>, signal?: AbortSignal): Promise<void> {
    const due = [...new Set(dids)].filter((did) =>
      !did.startsWith("did:key:") &&
      !isRecent(this.#entry(did)?.handleCheck?.at ?? 0, HANDLE_TTL_MS)
    );
    await Promise.allSettled(due.map(async (did) => {
      const { lookUpHandle } = await import("./resolve.ts");
      const { handle } = await this.document(did, { signal });
      try {
        await this.#noteHandle(did, !!handle && await lookUpHandle(handle, signal) === did);
      } catch {
        // A handle's server that hangs must not slow every command.
        const at = Date.now() - HANDLE_TTL_MS + HANDLE_RETRY_MS;
        await this.#noteHandle(did, this.handleOf(did) !== undefined, at);
      }
    }));
  }

  #noteHandle(did: string, verified: boolean, at = Date.now()): Promise<void> {
    return this.#store({ ...this.#entry(did)!, handleCheck: { verified, at } });
  }

  #entry(did: string): Entry | undefined {
    if (!this.#entries.has(did)) {
      const entry = this.store.read(did);
      this.#entries.set(did, entry?.did === did && entry.document ? entry : undefined);
      if (entry) this.#owners = undefined;
    }
    return this.#entries.get(did);
  }

  async #store(entry: Entry): Promise<void> {
    this.#entries.set(entry.did, entry);
    this.#owners = undefined;
    await this.store.write(entry);
  }
}
