import type { ActionContext } from "../../core/actions/write.ts";
import type { Actor, Bus } from "../../core/bus.ts";
import { capableAgents } from "../../core/claims/rank.ts";
import type { SpaceStatus } from "../../core/control/types.ts";
import { nextTime } from "../../core/cron.ts";
import { messageOf } from "../../core/errors.ts";
import type { ArtifactSummary, Ask, RequestView, SpaceView } from "../../core/fold/views.ts";
import { formatRef, splitUri } from "../../core/records/uri.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { offersOf } from "../config/agent.ts";
import { typesIn } from "../config/schema.ts";
import type { SpaceState, Status, Worker } from "../decide/situation.ts";
import { restackRef } from "../decide/stacks.ts";
import type { Context } from "./context.ts";
import { Projects } from "./projects.ts";
import { Reader } from "./reader.ts";

type Needs = Pick<
  Context,
  | "settings"
  | "profiles"
  | "ledger"
  | "repositories"
  | "runner"
  | "environments"
  | "standbys"
  | "log"
  | "wake"
  | "signal"
>;

/** Reviews, checks and pulls are looked for this long after a change, so that they never delay a turn. */
const HEADS_DELAY_MS = 250;
const RETRY_READ_MS = 1000;
const WRITE_TIMEOUT_MS = 30_000;

/** One space as the daemon sees it. The index is read again only when the replica has changed. */
export class Space {
  readonly uri: string;
  readonly index: SpaceIndex;
  readonly reader: Reader;
  readonly projects: Projects;
  /** What it wrote, and not what the replica holds, so that two daemons never outbid each other. */
  readonly reported = new Map<string, { status: Status; at: number }>();
  view: SpaceView;
  workers: Worker[] = [];
  /** Why nothing new may start here, if that is so. */
  unready: string | undefined = "the space is being read";
  private announced: string | undefined = this.unready;
  private seq: number | undefined;
  private requests: RequestView[] = [];
  private unreviewed: ArtifactSummary[] = [];
  private due: Ask[] = [];
  private behind: ArtifactSummary[] = [];
  private schedules: SpaceState["schedules"] = [];
  private unchecked: ArtifactSummary[] = [];
  private unpublished: ArtifactSummary[] = [];
  private seenAt = new Map<string, number>();
  /** By request, the members who wrote something that it names and that the replica lacks. */
  private lacking = new Map<string, string[]>();
  private notedAt = 0;
  private unread: string[] = [];
  /** When to list the heads that need something, if a change has outdated those lists. */
  private headsDueAt = Infinity;
  private unmerged: ArtifactSummary[] = [];
  /** Why the replica could not be read the last time, if it could not. */
  private fault: string | undefined;

  constructor(readonly bus: Bus, private readonly context: Needs) {
    this.uri = bus.replica.space;
    this.index = bus.replica.index;
    this.view = this.index.space();
    this.reader = new Reader(bus, context, () => this.view.readable);
    this.projects = new Projects(context);
  }

  get name(): string {
    return this.view.name || this.uri;
  }

  /** What an action needs to write as `actor`, with a bound on the wait. */
  acting(actor: Actor, timeoutMs: number = WRITE_TIMEOUT_MS): ActionContext {
    const signal = AbortSignal.any([this.context.signal, AbortSignal.timeout(timeoutMs)]);
    return { bus: this.bus, actor, signal };
  }

  /**
   * A read may have to fold first, which a full disk refuses. Nothing new then starts here, but the
   * last lists still serve to renew claims and to stop turns.
   */
  state(): SpaceState {
    try {
      const seq = this.bus.replica.seq();
      if (seq !== this.seq) this.load();
      // Only now, so that a read that threw is made again.
      this.seq = seq;
      if (Date.now() < this.notedAt) this.noteSightings();
      if (Date.now() >= this.headsDueAt) this.loadHeads();
      if (this.reader.caughtUp) this.noteUnread();
      this.fault = undefined;
    } catch (error) {
      this.fault = `the replica cannot be read: ${messageOf(error)}; check its disk`;
    }
    if (this.reader.caughtUp) this.checkReadiness();
    const { uri, unready, workers, requests, unreviewed, unchecked, unmerged, seenAt } = this;
    const { view: { agents }, projects: { access } } = this;
    const unreadInputs = new Map(
      [...this.lacking].map(([key, authors]) => [
        key,
        authors.find((did) => !this.reader.hasRead(did, seenAt.get(key) ?? 0)),
      ]),
    );
    return {
      uri,
      unready,
      agents,
      workers,
      requests,
      unreviewed,
      due: this.due,
      schedules: this.schedules,
      behind: this.behind,
      unchecked,
      unpublished: this.unpublished,
      unmerged,
      seenAt,
      unreadInputs,
      reported: this.reported,
      access,
    };
  }

  /** When `state` has more to read, even if nothing changes. */
  get dueAt(): number {
    return this.fault ? Date.now() + RETRY_READ_MS : this.headsDueAt;
  }

  /** For when the notes have changed which requests are wanted. */
  invalidate(): void {
    this.seq = undefined;
  }

  /** For this daemon's own implementation, whose checks somebody is waiting for. */
  listHeadsNow(): void {
    this.headsDueAt = Date.now();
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

  private load(): void {
    this.view = this.index.space();
    this.workers = [...this.context.profiles.values()]
      .filter(({ actor }) => this.index.member(actor.did)?.kind === "agent")
      .map((profile) => ({
        profile: profile.name,
        did: profile.actor.did,
        harness: profile.harness,
        model: profile.model,
        offers: offersOf(profile),
        types: typesIn(profile, this.uri),
      }));
    const begun = (request: RequestView): boolean =>
      request.claims.length > 0 || this.context.ledger.notes.all.has(formatRef(request));
    this.requests = this.index.requests({ states: ["open", "waiting"], live: true })
      .filter((request) => request.state === "open" || begun(request)).concat(this.retried());
    this.recallReports();
    if (this.workers.length > 0) this.projects.update(this.view);
    this.scout();
    this.noteSightings();
    this.seekInputs();
    this.headsDueAt = Math.min(this.headsDueAt, Date.now() + HEADS_DELAY_MS);
  }

  /** What an earlier run left is out of date unless it says that nothing waits. */
  private recallReports(): void {
    const unknown = this.workers.filter(({ profile }) => !this.reported.has(profile));
    for (const { did, value } of unknown.length > 0 ? this.index.statuses() : []) {
      if (!unknown.some((it) => it.did === did && it.profile === value.profile)) continue;
      this.reported.set(value.profile, {
        status: { waits: value.waits, stopped: value.stopped },
        at: 0,
      });
    }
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

  /** A request can arrive ahead of what it is based on, since that is in another member's repo. */
  private seekInputs(): void {
    const known = this.lacking;
    this.lacking = new Map(this.requests.flatMap((request) => {
      const authors = [...request.inputs, ...request.subject ? [request.subject] : []]
        .filter(({ uri }) => !this.bus.replica.record(uri))
        .map(({ uri }) => splitUri(uri).did).filter((did) => this.index.member(did));
      return authors.length > 0 ? [[formatRef(request), authors]] : [];
    }));
    const sought = [...this.lacking].flatMap(([key, authors]) => known.has(key) ? [] : authors);
    for (const did of new Set(sought)) this.reader.hint(did);
  }

  private retried(): RequestView[] {
    return [...this.context.ledger.notes.all].flatMap(([key, note]) => {
      const request = note.retried ? this.index.request(key.split("#")[0]) : undefined;
      const parked = request?.state === "parked" && !request.ended && formatRef(request) === key;
      return parked ? [request] : [];
    });
  }

  private loadHeads(): void {
    const reviews = this.workers.some(({ types }) => types.includes("review"));
    this.unreviewed = reviews ? this.index.needing("review") : [];
    this.due = this.index.needing("ask").map(({ due }) => due!);
    this.behind = this.index.needing("restack");
    this.schedules = this.index.schedules().flatMap((schedule) => {
      const next = schedule.state === "active" && nextTime(schedule, Date.parse(schedule.since));
      return next ? { schedule, next } : [];
    });
    this.unchecked = this.index.needing("checks")
      .filter(({ author }) => this.workers.some(({ did }) => did === author));
    this.unpublished = this.index.needing("change");
    this.unmerged = this.index.needing("observation");
    this.headsDueAt = Infinity;
    this.noteSightings();
  }

  /** A clock that was set back must not leave a sighting in the future, where it delays the claim. */
  private noteSightings(): void {
    const now = this.notedAt = Date.now();
    if (this.headsDueAt < Infinity) {
      this.headsDueAt = Math.min(this.headsDueAt, now + HEADS_DELAY_MS);
    }
    const due = this.due.map(({ request }) => request);
    const keys = [...this.requests, ...due, ...this.behind.map(restackRef), ...this.unreviewed].map(
      formatRef,
    );
    this.seenAt = new Map(keys.map((key) => [key, Math.min(this.seenAt.get(key) ?? now, now)]));
  }

  private noteUnread(): void {
    const known = this.unread;
    this.unread = this.reader.unread();
    // A grant that the CLI wrote on this machine names a member that no sync has met yet.
    if (this.unread.some((did) => !known.includes(did))) this.reader.hint();
  }

  private checkReadiness(): void {
    const { log } = this.context;
    const unready = this.unready = this.fault ?? this.obstacle();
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
