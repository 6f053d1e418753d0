import type { SyncReport } from "../bus.ts";
import type { Replica } from "../replica/replica.ts";
import type { Database } from "../sqlite.ts";
import type { Address } from "./wire/transport.ts";

const MIGRATIONS = ["CREATE TABLE private_state (key TEXT PRIMARY KEY, value TEXT NOT NULL)"];

/** How one exchange with every peer went. */
export interface Round extends SyncReport {
  at: string;
  /** The endpoints that this replica came into step with. */
  reached: string[];
}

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
  answered: number;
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

  update<K extends keyof Values>(key: K, next: (value?: Values[K]) => Values[K]): Values[K] {
    return this.db.transaction(() => {
      const value = next(this.get(key));
      this.set(key, value);
      return value;
    });
  }
}
