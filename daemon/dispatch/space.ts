import type { ActionContext } from "../../core/actions/write.ts";
import type { Actor, Bus } from "../../core/bus.ts";
import { capableAgents } from "../../core/claims/rank.ts";
import type { SpaceStatus } from "../../core/control/types.ts";
import type { ArtifactSummary, RequestView, SpaceView } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { typesIn } from "../config/schema.ts";
import type { SpaceState, Worker } from "../decide/situation.ts";
import type { Context } from "./context.ts";
import { Projects } from "./projects.ts";
import { Reader } from "./reader.ts";

/** Reviews and checks are looked for this long after a change, so that they never delay a turn. */
const HEADS_DELAY_MS = 250;
const WRITE_TIMEOUT_MS = 30_000;

/** One space as the daemon sees it. The index is read again only when the replica has changed. */
export class Space {
  readonly uri: string;
  readonly index: SpaceIndex;
  readonly reader: Reader;
  readonly projects: Projects;
  view: SpaceView;
  workers: Worker[] = [];
  /** Why nothing new may start here, if that is so. */
  unready: string | undefined = "the space is being read";
  private announced: string | undefined = this.unready;
  private seq: number | undefined;
  private requests: RequestView[] = [];
  private unreviewed: ArtifactSummary[] = [];
  private unchecked: ArtifactSummary[] = [];
  private seenAt = new Map<string, number>();
  private notedAt = 0;
  private unread: string[] = [];
  private headsTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly bus: Bus, private readonly context: Context) {
    this.uri = bus.replica.space;
    this.index = bus.replica.index;
    this.view = this.index.space();
    this.reader = new Reader(bus, context);
    this.projects = new Projects(context);
    context.signal.addEventListener("abort", () => clearTimeout(this.headsTimer));
  }

  get name(): string {
    return this.view.name || this.uri;
  }

  /** What an action needs to write as `actor`, with a bound on the wait. */
  acting(actor: Actor, timeoutMs: number = WRITE_TIMEOUT_MS): ActionContext {
    const signal = AbortSignal.any([this.context.signal, AbortSignal.timeout(timeoutMs)]);
    return { bus: this.bus, actor, signal };
  }

  state(): SpaceState {
    const seq = this.bus.replica.seq();
    if (seq !== this.seq) this.load(seq);
    if (Date.now() < this.notedAt) this.noteSightings();
    this.checkReadiness();
    const { uri, unready, workers, requests, unreviewed, unchecked, seenAt } = this;
    const { view: { agents }, projects: { access } } = this;
    return { uri, unready, agents, workers, requests, unreviewed, unchecked, seenAt, access };
  }

  /** For when the notes have changed which requests are wanted. */
  invalidate(): void {
    this.seq = undefined;
  }

  /** When an open request was first seen, given its `uri#cid`. */
  seen(key: string): number | undefined {
    return this.seenAt.get(key);
  }

  status(): SpaceStatus {
    return {
      uri: this.uri,
      name: this.view.name,
      private: this.view.private,
      ready: this.unready === undefined,
      obstacle: this.unready,
      waitingFor: this.unread,
      unreachable: this.reader.unreachable(),
      syncedAt: this.reader.syncedAt,
    };
  }

  private load(seq: number): void {
    this.seq = seq;
    this.view = this.index.space();
    this.workers = [...this.context.profiles.values()]
      .filter(({ actor }) => this.index.member(actor.did)?.kind === "agent")
      .map((profile) => ({
        profile: profile.name,
        did: profile.actor.did,
        types: typesIn(profile, this.uri),
      }));
    this.requests = [...this.index.requests({ states: ["open"], live: true }), ...this.retried()];
    if (this.workers.length > 0) this.projects.update(this.view);
    this.scout();
    this.noteSightings();
    this.headsTimer ??= setTimeout(() => this.loadHeads(), HEADS_DELAY_MS);
  }

  /** A rival may have heard of a new request first. Reading it during the stagger spares a claim. */
  private scout(): void {
    if (this.unready) return;
    const fresh = this.requests.filter((r) => !r.assignee && !this.seenAt.has(formatRef(r)));
    const types = this.workers.flatMap((worker) => worker.types);
    const wanted = new Set(fresh.map(({ type }) => type).filter((type) => types.includes(type)));
    const rivals = new Set([...wanted].flatMap((type) => capableAgents(this.view.agents, type)));
    for (const { did } of this.workers) rivals.delete(did);
    for (const did of rivals) this.reader.hint(did);
  }

  private retried(): RequestView[] {
    return [...this.context.ledger.notes.all].flatMap(([key, note]) => {
      const request = note.retried ? this.index.request(key.split("#")[0]) : undefined;
      const parked = request?.state === "parked" && !request.ended && formatRef(request) === key;
      return parked ? [request] : [];
    });
  }

  private loadHeads(): void {
    this.headsTimer = undefined;
    const reviews = this.workers.some(({ types }) => types.includes("review"));
    this.unreviewed = reviews ? this.index.needing("review") : [];
    this.unchecked = this.index.needing("checks")
      .filter(({ author }) => this.workers.some(({ did }) => did === author));
    this.noteSightings();
    this.context.wake();
  }

  /** A clock that was set back must not leave a sighting in the future, where it delays the claim. */
  private noteSightings(): void {
    const now = this.notedAt = Date.now();
    const keys = [...this.requests, ...this.unreviewed].map(formatRef);
    this.seenAt = new Map(keys.map((key) => [key, Math.min(this.seenAt.get(key) ?? now, now)]));
  }

  private checkReadiness(): void {
    if (!this.reader.caughtUp) return;
    const { log } = this.context;
    const known = this.unread;
    this.unread = this.reader.unread();
    // A grant that the CLI wrote on this machine names a member that no sync has met yet.
    if (this.unread.some((did) => !known.includes(did))) this.reader.hint();

    const unready = this.unready = this.obstacle();
    // A new member is normally read within moments, which is not worth a warning.
    const passing = this.announced === undefined && this.unread.length > 0 &&
      !this.reader.unreachable().some(({ did }) => this.unread.includes(did));
    if (unready === this.announced || passing) return;
    this.announced = unready;
    const fields = { space: this.uri };
    if (unready) log.warn(`Nothing is dispatched in ${this.name}: ${unready}`, fields);
    else log.info(`Taking requests in ${this.name}`, fields);
  }

  private obstacle(): string | undefined {
    if (this.unread.length > 0) {
      return `waiting for a first read of ${
        this.unread.join(", ")
      }; run.waive goes on without them`;
    }
    if (this.view.cid === undefined) return "no such space was found; check its URI in radial.json";
    if (this.workers.length > 0) return undefined;
    const [{ actor }] = this.context.profiles.values();
    return "no profile is an agent member; an admin can run " +
      `\`radial member add --space ${this.uri} --actor ${actor.did} --kind agent --role member\``;
  }
}
