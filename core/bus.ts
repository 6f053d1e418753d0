import type { LogQuery, RequestLog } from "./control/types.ts";
import type { BlobRef, Kind, Records, Ref } from "./records/types.ts";
import type { Replica } from "./replica/replica.ts";

/** Who writes. The bus finds the session or key by the profile's name. */
export interface Actor {
  profile: string;
  did: string;
}

/** A validated record on its way out. */
export interface Write<K extends Kind = Kind> {
  kind: K;
  rkey: string;
  value: Records[K];
  /**
   * `create` never replaces: if the rkey is taken, it yields the record that is there, which is
   * what makes a retry safe. `put` replaces.
   */
  mode: "create" | "put";
}

export interface SyncOptions {
  signal?: AbortSignal;
  /** Read only these members afresh. */
  only?: string[];
  onProgress?(progress: { done: number; total: number; records: number }): void;
  /**
   * Asks a first sync to store the latest goals first, and is called if they can be shown before it
   * ends. Each goal that is held is then whole, and older ones are still to come.
   */
  onUsable?(): void;
}

export interface SyncReport {
  /** Sources that could not be read. What is known of them is kept. */
  failures: { did: string; reason: string }[];
}

export interface WatchOptions {
  signal: AbortSignal;
  /** A Jetstream URL, if the user has one. */
  jetstream?: string;
  /** Something may be new from this member, or from anyone. A hint only: call `sync`. */
  onWake(did?: string): void;
}

/** How a space's records travel. Nothing above it knows whether the space is public or private. */
export interface Bus {
  readonly replica: Replica;
  /** Brings the replica up to date, following grants as it finds them. */
  sync(options?: SyncOptions): Promise<SyncReport>;
  /** The members this replica has never caught up with. A daemon waits until there are none. */
  unread(): string[];
  /** Writes all or nothing, and has the records in the replica before it returns. */
  write(actor: Actor, writes: Write[], signal?: AbortSignal): Promise<Ref[]>;
  putBlob(
    actor: Actor,
    bytes: Uint8Array,
    mimeType: string,
    signal?: AbortSignal,
  ): Promise<BlobRef>;
  /** The bytes of a blob that a record by `did` names, checked against its CID. */
  getBlob(did: string, cid: string, signal?: AbortSignal): Promise<Uint8Array>;
  /** A page of a turn's log, from the machine that runs the agent. Only peers can give one. */
  readLog?(agent: string, query: LogQuery, signal?: AbortSignal): Promise<RequestLog>;
  /** Listens for remote changes until the signal aborts. Local ones come from `replica.watch`. */
  watch(options: WatchOptions): void;
  /** Whether something written on this machine is on no other yet. A PDS has it when `write` returns. */
  hasUnsent?(): boolean;
  /** Tries for a bounded time to send what this bus has written. False if it has reached nobody. */
  deliver?(): Promise<boolean>;
  /** Something about this machine that its user should put right. */
  warning?(): string | undefined;
  close(): Promise<void>;
}
