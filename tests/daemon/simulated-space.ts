// The world that simulated operators share: seeded time and chance, and repos that answer late.
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { partitionOf, SPACE_PARTITION } from "../../core/fold/partition.ts";
import { SpaceRules } from "../../core/fold/scope.ts";
import { foldSpace } from "../../core/fold/space.ts";
import { foldTarget } from "../../core/fold/target.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { shortId } from "../../core/records/id.ts";
import type { Kind, Stored } from "../../core/records/types.ts";
import { recordUri, splitUri } from "../../core/records/uri.ts";
import { typed } from "../../core/records/validate.ts";
import { cidOf, SPACE } from "../core/team.ts";

export type Version = Stored & { rev: string };

export const iso = (time: number) => new Date(time).toISOString();

export class World {
  now = Date.UTC(2027, 0, 1);
  readonly founder = splitUri(SPACE).did;
  readonly readers: Reader[] = [];
  /** What the repos hold, seen with no delay. */
  readonly truth = new Reader(this);
  rules!: SpaceRules;
  private readonly events: { at: number; run(): void }[] = [];
  private readonly random;
  private revision = 0;

  /** A record reaches each reader within `lagMs` of landing. */
  constructor(seed: number, private readonly lagMs: number) {
    this.random = xoroshiro128plus(seed);
  }

  between(least: number, most: number): number {
    return uniformInt(this.random, least, most);
  }

  chance(share: number): boolean {
    return this.between(0, 9999) < share * 10_000;
  }

  after(ms: number, run: () => void) {
    const at = this.now + ms;
    this.events.splice(this.events.findLastIndex((event) => event.at > at) + 1, 0, { at, run });
  }

  /** Runs until nothing is left to happen, or until `limitMs` has passed. */
  run(limitMs: number) {
    const end = this.now + limitMs;
    while (this.events.length > 0 && this.now < end) {
      const { at, run } = this.events.pop()!;
      this.now = at;
      run();
    }
  }

  /** Lands a record in its author's repo now. */
  publish(did: string, kind: Kind, fields: object, rkey = `k${this.revision}`): Version {
    const uri = recordUri(did, kind, rkey);
    const value = typed(kind, { space: SPACE, createdAt: iso(this.now), ...fields } as never);
    const rev = String(++this.revision).padStart(13, "0");
    const record = { uri, cid: cidOf(value), id: shortId(uri), did, kind, value, rev } as Version;
    this.truth.receive(record);
    for (const reader of this.readers) {
      reader.unseen.add(record);
      const instant = reader.did === did || partitionOf(record) === SPACE_PARTITION;
      if (instant) reader.receive(record);
      else this.after(this.between(20, this.lagMs), () => reader.receive(record));
    }
    return record;
  }

  /** Makes a space whose agents all take plans, and returns its project. */
  found(agents: string[]): string {
    const { founder } = this;
    this.publish(founder, "space", { name: "Simulated" }, splitUri(SPACE).rkey);
    const plan = { name: "plan", scope: "goal", lifecycle: "versioned", instructions: "Plan." };
    this.publish(founder, "artifactType", plan);
    for (const subject of agents) {
      this.publish(founder, "addMember", { subject, kind: "agent", role: "member" });
      this.publish(subject, "agent", { harness: "claude", artifactTypes: ["plan"] }, "bot");
    }
    const { uri } = this.publish(founder, "project", { name: "app", gitUrl: "https://a.test/b" });
    this.rules = new SpaceRules(foldSpace(SPACE, this.truth.arrivals).view);
    return uri;
  }
}

/** One machine's copy of the records, folded by the real fold. */
export class Reader {
  readonly arrivals: Version[] = [];
  readonly unseen = new Set<Version>();
  onChange = () => {};
  private readonly partitions = new Map<string, Map<string, Version>>();
  private readonly dirty = new Set<string>();
  private readonly openByGoal = new Map<string, RequestView[]>();

  constructor(private readonly world: World, readonly did?: string) {}

  receive(record: Version) {
    if (this.did && !this.unseen.delete(record)) return;
    this.arrivals.push(record);
    const part = partitionOf(record);
    const held = this.partitions.get(part) ?? this.partitions.set(part, new Map()).get(part)!;
    if (record.rev > (held.get(record.uri)?.rev ?? "")) held.set(record.uri, record);
    if (part !== SPACE_PARTITION) this.dirty.add(part);
    this.onChange();
  }

  /** Reads these repos afresh. */
  read(dids: string[]) {
    for (const record of this.unseen) if (dids.includes(record.did)) this.receive(record);
  }

  requestsOf(goal: string): RequestView[] {
    const records = [...this.partitions.get(goal)?.values() ?? []];
    return foldTarget(this.world.rules, goal, records).view?.requests ?? [];
  }

  open(): RequestView[] {
    for (const goal of this.dirty) {
      const open = this.requestsOf(goal).filter(({ state }) => state === "open");
      if (open.length > 0) this.openByGoal.set(goal, open);
      else this.openByGoal.delete(goal);
    }
    this.dirty.clear();
    return [...this.openByGoal.values()].flat();
  }
}
