// A space that some page is showing: kept current from then until the server stops.
import { abortable } from "../../core/abortable.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import type { Bus, SyncReport } from "../../core/bus.ts";
import { notice } from "../../core/command/output.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import { shortId } from "../../core/records/id.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { follow } from "../follow.ts";
import { openScope, openWorkspace, type Scope } from "../scope.ts";

/** A write waits this long for the first sync, and then goes on with what is held. */
const FIRST_SYNC_WAIT_MS = 10_000;
const HANDLE_WAIT_MS = 10_000;
const KEY_SUFFIX_LENGTH = 6;

export class Session {
  readonly index: SpaceIndex;
  /** The members that the last sync could not read. */
  failures: SyncReport["failures"] = [];
  readonly #firstSync: Promise<unknown>;
  #changed = Promise.withResolvers<void>();
  #seq = -1;
  #version = 0;
  #space?: SpaceView;
  #names?: Record<string, string>;

  constructor(readonly scope: Scope, readonly bus: Bus, signal: AbortSignal) {
    this.index = bus.replica.index;
    const report = (error: unknown): void => {
      if (!signal.aborted) notice(`Cannot sync ${bus.replica.space}: ${messageOf(error)}`);
    };
    const onReport = ({ failures }: SyncReport): void => {
      const same = JSON.stringify(failures) === JSON.stringify(this.failures);
      this.failures = failures;
      if (!same) this.#announce();
    };
    this.#firstSync = bus.sync({ signal }).then(onReport, report);
    follow(bus, { signal, onReport }, () => void this.#look()).catch(report);
  }

  /** A number that differs after anything a page shows has changed. Waits while it is `seen`. */
  async version(seen?: number, signal?: AbortSignal): Promise<number> {
    if (seen === this.#version && signal) {
      await abortable(this.#changed.promise, signal).catch(() => {});
    }
    return this.#version;
  }

  async writer(): Promise<ActionContext> {
    await abortable(this.#firstSync, AbortSignal.timeout(FIRST_SYNC_WAIT_MS)).catch(() => {});
    return { bus: this.bus, actor: this.scope.me() };
  }

  /** What to call each member. */
  names(): Record<string, string> {
    this.#look();
    return this.#names ??= Object.fromEntries(
      this.index.space().members.map(({ did }) => [did, this.nameOf(did)]),
    );
  }

  /** An agent names its own profile, so the end of its key goes with that name. */
  nameOf(did: string): string {
    const { identities, profiles } = this.scope.workspace;
    if (!did.startsWith("did:key:")) return identities.handleOf(did) ?? did;
    const agent = this.index.space().agents.find(({ author }) => author === did);
    return profiles.list().find((profile) => profile.did === did)?.name ??
      `${agent?.profile ?? "key"}~${did.slice(-KEY_SUFFIX_LENGTH)}`;
  }

  async learnNames(dids: string[]): Promise<void> {
    const known = (): string => dids.map((did) => this.nameOf(did)).join();
    const before = known();
    await this.scope.workspace.identities.learnHandles(dids, AbortSignal.timeout(HANDLE_WAIT_MS));
    if (known() === before) return;
    this.#names = undefined;
    this.#announce();
  }

  #look(): void {
    const seq = this.bus.replica.seq();
    if (seq === this.#seq) return;
    this.#seq = seq;
    const space = this.index.space();
    if (space !== this.#space) {
      this.#space = space;
      this.#names = undefined;
      this.learnNames(space.members.map(({ did }) => did)).catch(() => {});
    }
    this.#announce();
  }

  #announce(): void {
    this.#version++;
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }
}

export class Sessions {
  readonly #open = new Map<string, Promise<Session>>();

  constructor(
    private readonly first: string,
    private readonly profile: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** Only the launch's first space or one that this machine holds, by its id. */
  open(id: string): Promise<Session> {
    let session = this.#open.get(id);
    if (!session) {
      this.#open.set(id, session = this.#start(id));
      session.catch(() => this.#open.delete(id));
    }
    return session;
  }

  async #start(id: string): Promise<Session> {
    const workspace = openWorkspace();
    const space = [this.first, ...workspace.spaces().map(({ uri }) => uri)].find((uri) =>
      shortId(uri) === id
    );
    if (!space) {
      throw new RadialError("this machine does not hold that space; run `radial space join`");
    }
    const bus = await workspace.bus(space);
    const scope = await openScope({ space, profile: this.profile, offline: true });
    return new Session(scope, bus, this.signal);
  }
}
