import type { Actor, SyncReport } from "../bus.ts";
import type { LogQuery, RequestLog } from "../control/types.ts";
import type { MemberKind, Role } from "../fold/views.ts";
import type { Replica } from "../replica/replica.ts";
import type { Database } from "../sqlite.ts";
import type { Address } from "./wire/transport.ts";

const MIGRATIONS = ["CREATE TABLE private_state (key TEXT PRIMARY KEY, value TEXT NOT NULL)"];

/** How one exchange with every peer went. */
export interface Round extends SyncReport {
  at: string;
  /** The endpoints that this replica came into step with. */
  reached: string[];
  /** Why a peer would not serve this machine, if it said. */
  refusal?: string;
}

/** An invitation that this machine made, and alone can honour. */
export interface Invitation {
  /** Of its secret. */
  hash: string;
  /** The admin who grants the membership. */
  by: Actor;
  kind: MemberKind;
  role: Role;
  expiresAt: number;
  usedBy?: string;
}

/** The invitation that this machine shows to the endpoint that made it, until it is served. */
export interface Invited {
  secret: string;
  did: string;
  name?: string;
  endpoint: string;
}

/** A question for the endpoint's holder to put to a peer, and then its answer. */
export interface LogAsk {
  id: string;
  at: number;
  agent: string;
  query: LogQuery;
  taken?: true;
  answered?: true;
  page?: RequestLog;
  failure?: string;
}

/** Why a peer turned this machine away. */
export type Dismissal = "removed" | "revoked";

export const DISMISSALS: Record<Dismissal, string> = {
  removed: "you are no longer a member of this space, so it is read-only here and gets nothing " +
    "new; ask an admin to invite you again",
  revoked: "this device's key has been revoked, so the space is read-only here; ask an admin",
};

interface Values {
  /** A ticket was minted or accepted. Until then the space needs no endpoint. */
  shared: true;
  /** The space was made here, or has once been in step with a peer. */
  caughtUp: true;
  /** The routes in the last ticket accepted. `fresh` until one of them has served this replica. */
  hints: { addresses: Address[]; fresh: boolean };
  /** Identities on this machine that introduce themselves before their grant has arrived. */
  joined: string[];
  /** Raised to ask the endpoint's holder for a round, which `answered` then repeats. */
  asked: number;
  /** The last of those that wants every peer tried, and not only the first that answers. */
  askedForAll: number;
  answered: number;
  /** The next round publishes this machine's routes, even if its endpoint is not one that stays. */
  advertise: true;
  /** Counts the writes made here. `sent` repeats the count at the last offer that a peer took. */
  written: number;
  sent: number;
  /** When a command last waited its whole time for peers in vain. */
  gaveUp: number;
  /** Roughly how many milliseconds a command here takes to come into step with a peer. */
  usualWait: number;
  dismissed: Dismissal;
  invitations: Invitation[];
  invited: Invited;
  /** The revocations in force, by their envelopes' ids. Absent until any has been seen. */
  revocations: { id: string; subject: string; device: string }[];
  /** The CIDs at each URI that was written more than once, the one that keeps the URI first. */
  forks: Record<string, string[]>;
  /** When this replica started from nothing or from a snapshot. */
  begun: number;
  /** The keys of this machine that some other machine has signed with. */
  cloned: string[];
  logAsks: LogAsk[];
  round: Round;
  refusals: { at: string; message: string }[];
  secondGenesis: string;
}

/** What a replica knows about itself. None of it is replicated. */
export class LocalState {
  private readonly db: Database;

  constructor(replica: Replica) {
    replica.extend("private_state", MIGRATIONS);
    this.db = replica.db;
  }

  get<K extends keyof Values>(key: K): Values[K] | undefined {
    const row = this.db.get<{ value: string }>("SELECT value FROM private_state WHERE key = ?", [
      key,
    ]);
    return row && JSON.parse(row.value);
  }

  set<K extends keyof Values>(key: K, value: Values[K]): void {
    this.db.run("REPLACE INTO private_state VALUES (?, ?)", [key, JSON.stringify(value)]);
  }

  remove(key: keyof Values): void {
    if (this.get(key) !== undefined) this.db.run("DELETE FROM private_state WHERE key = ?", [key]);
  }

  update<K extends keyof Values>(key: K, next: (value?: Values[K]) => Values[K]): Values[K] {
    return this.db.transaction(() => {
      const value = next(this.get(key));
      this.set(key, value);
      return value;
    });
  }
}
