import type { LogQuery, RequestLog } from "../control/types.ts";
import type { SyncOptions, SyncReport } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { splitUri } from "../records/uri.ts";
import { openReplica } from "../replica/file.ts";
import type { Replica } from "../replica/replica.ts";
import { BlobStore, type HeldBlob } from "./blobs.ts";
import { type Device, Directory } from "./directory/directory.ts";
import { type Pins, readPins, replicaDirectory } from "./pins.ts";
import { Quarantine } from "./quarantine.ts";
import type { RejectedDataError } from "./rejected.ts";
import { LocalState } from "./state.ts";
import { EnvelopeStore } from "./store.ts";

const REMEMBERED_REFUSALS = 20;

/** What a process that holds the endpoint adds to a space. */
export interface Carriage {
  sync(options: SyncOptions): Promise<SyncReport>;
  /** Whether it only stands in while no daemon runs, for someone who waits on each call. */
  readonly standsIn: boolean;
  /** Offers peers whatever is new here. */
  announce(): void;
  readLog(agent: string, query: LogQuery): Promise<RequestLog | undefined>;
}

/** The bus and the endpoint of one process share each open space. */
const opened = new WeakMap<Home, Map<string, PrivateSpace>>();

/** Everything that this machine holds of one private space. */
export class PrivateSpace implements Disposable {
  readonly replica: Replica;
  readonly founder: string;
  readonly store: EnvelopeStore;
  readonly quarantine: Quarantine;
  readonly directory: Directory;
  readonly state: LocalState;
  readonly blobs: BlobStore;
  /** Called at the first catch-up. Records that arrive ring the replica's own watchers. */
  readonly onCaughtUp = new Set<() => void>();
  carriage?: Carriage;
  private users = 0;

  private constructor(readonly home: Home, readonly uri: string) {
    const directory = replicaDirectory(home.directory, uri);
    const replica = openReplica(directory, uri, { durable: true, warn: home.warn });
    this.replica = replica;
    this.founder = splitUri(this.uri).did;
    this.store = new EnvelopeStore(replica);
    this.quarantine = new Quarantine(replica);
    this.directory = new Directory(replica, this.founder);
    this.state = new LocalState(replica);
    this.blobs = new BlobStore(replica.directory);
  }

  /** Each call needs its own disposal. */
  static open(home: Home, uri: string): PrivateSpace {
    if (!readPins(home.directory, uri)) {
      throw new RadialError(
        `${uri} is not a private space held here; \`radial private list\` shows those that are`,
      );
    }
    const spaces = opened.get(home) ?? new Map<string, PrivateSpace>();
    const space = spaces.get(uri) ?? new PrivateSpace(home, uri);
    opened.set(home, spaces.set(uri, space));
    space.users++;
    return space;
  }

  pins(): Pins {
    return readPins(this.home.directory, this.uri) ?? { space: this.uri };
  }

  members(): Set<string> {
    return new Set([this.founder, ...this.replica.index.space().members.map(({ did }) => did)]);
  }

  /** The devices that may be served: those of active members that have an address, unless revoked. */
  servedDevices(): Required<Device>[] {
    const members = this.members();
    return this.directory.devices().filter((device): device is Required<Device> =>
      device.address !== undefined && members.has(device.did) && !this.isRevoked(device)
    );
  }

  isRevoked({ did, id }: Pick<Device, "did" | "id">): boolean {
    return this.state.get("revocations")?.some((it) => it.subject === did && it.device === id) ??
      false;
  }

  /** The blobs that records here name and this replica lacks. */
  wantedBlobs(): HeldBlob[] {
    const named = this.replica.index.blobs();
    return [...new Map(named.map(({ ref, size }) => [ref.$link, size]))]
      .filter(([cid]) => !this.blobs.has(cid)).map(([cid, size]) => ({ cid, size }));
  }

  /** Those of the envelopes that are neither admitted nor in the quarantine. */
  lacking(ids: string[]): Set<string> {
    return new Set(ids).difference(this.store.held(ids)).difference(new Set(this.quarantine.ids()));
  }

  /** Keeps the latest refusals for `radial private status`. */
  remember(refusals: RejectedDataError[]): void {
    if (refusals.length === 0) return;
    const at = new Date().toISOString();
    const added = refusals.slice(-REMEMBERED_REFUSALS).map(({ message }) => ({ at, message }));
    this.state.update("refusals", (before = []) => {
      const others = before.filter((old) => !added.some(({ message }) => message === old.message));
      return [...others, ...added].slice(-REMEMBERED_REFUSALS);
    });
    const genesis = refusals.find(({ reason }) => reason === "second genesis");
    if (genesis) this.state.set("secondGenesis", genesis.message);
  }

  [Symbol.dispose](): void {
    if (--this.users > 0) return;
    opened.get(this.home)?.delete(this.uri);
    this.replica.close();
  }
}
