// A space that some page is showing: kept current from then until the server stops.
import { abortable } from "../../core/abortable.ts";
import type { Bus, SyncReport } from "../../core/bus.ts";
import { notice } from "../../core/command/output.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import { follow } from "../../core/follow.ts";
import { namer } from "../../core/identity/naming.ts";
import { shortId } from "../../core/records/id.ts";
import { openScope, openWorkspace, type Scope, type WritingScope } from "../scope.ts";

/** A write waits this long for the first sync, and then goes on with what is held. */
const FIRST_SYNC_WAIT_MS = 10_000;

export class Session {
  /** The members that the last sync could not read. */
  failures: SyncReport["failures"] = [];
  readonly #firstSync: Promise<unknown>;
  #changed = Promise.withResolvers<void>();
  #seq = -1;
  #version = 0;
  #space?: SpaceView;

  constructor(readonly scope: Scope, readonly bus: Bus, signal: AbortSignal) {
    const report = (error: unknown): void => {
      if (!signal.aborted) notice(`Cannot sync ${bus.replica.space}: ${messageOf(error)}`);
    };
    const onReport = ({ failures }: SyncReport): void => {
      const same = JSON.stringify(failures) === JSON.stringify(this.failures);
      this.failures = failures;
      if (!same) this.#announce();
    };
    this.#firstSync = bus.sync({ signal }).then(onReport, report);
    follow(bus, { signal, onReport, warn: notice }, () => void this.#look()).catch(report);
  }

  /** A number that differs after anything a page shows has changed. Waits while it is `seen`. */
  async version(seen?: number, signal?: AbortSignal): Promise<number> {
    if (seen === this.#version && signal) {
      await abortable(this.#changed.promise, signal).catch(() => {});
    }
    return this.#version;
  }

  reader(): Scope {
    const { scope, failures } = this;
    const learnNames = (dids: string[]): Promise<void> => this.#learnNames(dids);
    return {
      ...scope,
      failures,
      learnNames,
      nameOf: namer(scope.workspace, scope.index),
      offline: false,
    };
  }

  async writer(): Promise<WritingScope> {
    await abortable(this.#firstSync, AbortSignal.timeout(FIRST_SYNC_WAIT_MS)).catch(() => {});
    // Where the server was started says nothing of a request made in a browser.
    return { ...this.reader(), bus: this.bus, actor: this.scope.me(), localFolder: undefined };
  }

  async #learnNames(dids: string[]): Promise<void> {
    const known = (): string => dids.map((did) => this.scope.identities.handleOf(did)).join();
    const before = known();
    await this.scope.learnNames(dids);
    if (known() !== before) this.#announce();
  }

  #look(): void {
    const seq = this.bus.replica.seq();
    if (seq === this.#seq) return;
    this.#seq = seq;
    const space = this.scope.index.space();
    if (space !== this.#space) {
      this.#space = space;
      this.#learnNames(space.members.map(({ did }) => did)).catch(() => {});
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
