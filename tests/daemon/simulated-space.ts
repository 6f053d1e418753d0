// The members' repos, and a bus over them that answers late, drops wake-ups and falls silent.
import { shortId } from "../../core/records/id.ts";
import { recordUri, splitUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { cidOf, scratchReplica, SPACE } from "../core/team.ts";
import type { Process, World } from "./simulated-world.ts";

export const TYPES = ["plan", "implementation"];
export const FOUNDER = splitUri(SPACE).did;

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export interface Faults {
  /** A wake-up arrives within this long of the write. */
  lagMs: number;
  /** The share of turns that fail, of wake-ups that are lost, and of reads and writes that do. */
  failures: number;
}

export class Repos {
  /** What the repos hold, seen with no delay. */
  readonly truth = scratchReplica();
  /** Every version of every record, by author, oldest first. */
  private readonly versions = new Map();
  private readonly latest = new Map();
  private readonly watchers = [];
  private revision = 0;

  constructor(private readonly world: World, private readonly faults: Faults) {}

  /** Lands a record in its author's repo now. */
  publish(did: string, kind, fields: object, rkey = `k${this.revision}`) {
    const { world, faults } = this;
    const createdAt = new Date(world.now).toISOString();
    const value = typed(kind, { space: SPACE, createdAt, ...fields });
    const uri = recordUri(did, kind, rkey);
    const rev = String(++this.revision).padStart(13, "0");
    const record = { uri, cid: cidOf(value), id: shortId(uri), value, rev };
    this.latest.set(uri, record);
    if (!this.versions.has(did)) this.versions.set(did, []);
    this.versions.get(did).push(record);
    this.truth.apply({ puts: [record] }, problemWith);
    for (const { onWake, process } of this.watchers) {
      if (world.chance(faults.failures)) continue;
      world.after(world.between(20, faults.lagMs), () => onWake(did), process);
    }
    return record;
  }

  /** Makes a space with these agents, and returns its project. */
  found(agents: string[]): string {
    this.publish(FOUNDER, "space", { name: "Simulated" }, splitUri(SPACE).rkey);
    for (const name of TYPES) {
      const type = { name, scope: "goal", lifecycle: "versioned", instructions: "Do it." };
      this.publish(FOUNDER, "artifactType", type);
    }
    for (const subject of agents) {
      this.publish(FOUNDER, "addMember", { subject, kind: "agent", role: "member" });
    }
    return this.publish(FOUNDER, "project", { name: "app", gitUrl: "https://a.test/b" }).uri;
  }

  /** The latest version of every record. */
  records() {
    return [...this.latest.values()];
  }

  /** Copies what is new in these repos. `read` says how far the replica has come in each. */
  copy(replica, read: Map<string, number>, dids = [...this.versions.keys()]) {
    for (const did of dids) {
      const versions = this.versions.get(did) ?? [];
      const puts = versions.slice(read.get(did) ?? 0);
      read.set(did, versions.length);
      if (puts.length > 0) replica.apply({ puts }, problemWith);
    }
  }

  bus(replica, read: Map<string, number>, process: Process) {
    const { world, faults } = this;
    const trip = () => sleep(world.between(10, 40));
    // The real one listens to the file system too, which keeps real time.
    let onChange = () => {};
    replica.watch = (_, listener) => onChange = listener;
    const copy = (dids) => {
      const seq = replica.seq();
      this.copy(replica, read, dids);
      if (replica.seq() !== seq) onChange();
    };
    return {
      replica,
      unread: () => [],
      watch: ({ onWake }) => this.watchers.push({ onWake, process }),
      sync: async ({ only = [...this.versions.keys()] }) => {
        const silent = only.filter(() => world.chance(faults.failures));
        await trip();
        copy(only.filter((did) => !silent.includes(did)));
        await (silent.length > 0 ? sleep(10_000) : trip());
        return { failures: silent.map((did) => ({ did, reason: "it did not answer" })) };
      },
      write: async ({ did }, writes) => {
        await trip();
        const refs = writes.map(({ kind, rkey, value, mode }) =>
          mode === "create" && this.latest.get(recordUri(did, kind, rkey)) ||
          this.publish(did, kind, value, rkey)
        );
        await trip();
        if (world.chance(faults.failures / 5)) throw new Error("the reply was lost");
        copy([did]);
        return refs;
      },
    };
  }
}
