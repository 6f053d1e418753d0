// A space that some page is showing: kept current from then until the server stops.
import type { Bus } from "../../core/bus.ts";
import { notice } from "../../core/command/output.ts";
import { RadialError } from "../../core/errors.ts";
import { namer } from "../../core/identity/naming.ts";
import { LiveSpace } from "../../core/live-space.ts";
import { shortId } from "../../core/records/id.ts";
import { openScope, openWorkspace, type Scope, type WritingScope } from "../scope.ts";

export class Session extends LiveSpace {
  constructor(readonly scope: Scope, bus: Bus, signal: AbortSignal) {
    super(bus, scope, { signal, warn: notice });
  }

  reader(): Scope {
    const { scope, failures, partial } = this;
    return {
      ...scope,
      failures,
      partial,
      learnNames: (dids) => this.learnNames(dids),
      nameOf: namer(scope.workspace, scope.index),
      offline: false,
    };
  }

  async writer(): Promise<WritingScope> {
    await this.readyToWrite();
    // Where the server was started says nothing of a request made in a browser.
    return { ...this.reader(), bus: this.bus, actor: this.scope.me(), localFolder: undefined };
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
