// A seeded space as a working team would leave it: goals that went through plans, reviews,
// implementations, checks and discussion. Every request is assigned, so no daemon will take one.
import { create as createTid } from "@atcute/tid";
import { spaceDirectory } from "../../core/data-dir.ts";
import { cidOfRecord } from "../../core/pds/records.ts";
import { MAX_WRITE_BYTES, MAX_WRITES } from "../../core/pds/write.ts";
import { xrpc } from "../../core/pds/xrpc.ts";
import type { Kind, Records, Ref } from "../../core/records/types.ts";
import { collectionOf, pin, recordUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { openReplica } from "../../core/replica/file.ts";

const START = Date.UTC(2026, 0, 1);
const STEP_MS = 60_000;
const PROJECTS = 4;
const LABELS = ["bug", "feature", "docs", "performance", "security", "ui", "backend", "urgent"];
const WORDS = ("the a to of in with when before after queue route cache index token retry limit " +
  "request reply parser config migration schema session worker timeout export import test flag " +
  "page form search error log add remove keep check measure split rename must should").split(" ");

export interface CorpusOptions {
  /** Exactly this many, which must leave room for the members' grants. */
  records: number;
  /** How many, or their DIDs. The first is the founder, and the last two fifths are agents. */
  members?: number | string[];
  /** How many of the records are messages on the first goal. */
  longThread?: number;
  /** The size of each of those, if not that of a sentence. */
  messageBytes?: number;
  private?: boolean;
  seed?: number;
}

export interface CorpusRecord extends Ref {
  did: string;
  kind: Kind;
  rkey: string;
  /** With its `$type`. */
  value: Records[Kind];
}

export interface Corpus {
  space: string;
  dids: string[];
  /** Oldest first: none refers to a later one. */
  records: CorpusRecord[];
}

export function generateCorpus(options: CorpusOptions): Corpus {
  const team = new Team(options);
  if (team.records.length > options.records) {
    throw new Error(`a space of these members takes at least ${team.records.length} records`);
  }
  team.workOnGoal(options.longThread, options.messageBytes);
  while (team.records.length < options.records) team.workOnGoal();
  return { space: team.space, dids: team.dids, records: team.records.slice(0, options.records) };
}

/** Puts the corpus in the replica that a workspace on `dataDir` opens, with no PDS. */
export function storeCorpus(dataDir: string, { space, records }: Corpus): void {
  const replica = openReplica(spaceDirectory(dataDir, "spaces", space), space);
  replica.apply({ puts: records.map((record) => ({ ...record, rev: record.rkey })) }, problemWith);
  replica.settle();
  replica.close();
}

/** Writes each member's records to their repo. The corpus must be made for these accounts' DIDs. */
export async function publishCorpus(
  { records }: Corpus,
  accounts: { did: string; pds: string; accessJwt: string }[],
): Promise<void> {
  for (const { did, pds, accessJwt: token } of accounts) {
    const writes = records.filter((record) => record.did === did).map(({ kind, rkey, value }) => (
      { $type: "com.atproto.repo.applyWrites#create", collection: collectionOf(kind), rkey, value }
    ));
    while (writes.length > 0) {
      let bytes = 0;
      const fitting = writes.slice(0, MAX_WRITES)
        .filter((write) => (bytes += JSON.stringify(write).length) < MAX_WRITE_BYTES * 0.95);
      const json = { repo: did, writes: writes.splice(0, fitting.length) };
      await xrpc(pds, "com.atproto.repo.applyWrites", { json, token, trusted: true });
    }
  }
}

class Team {
  readonly records: CorpusRecord[] = [];
  readonly dids: string[];
  readonly space: string;
  readonly #humans: string[];
  readonly #agents: string[];
  readonly #projects: string[];
  #state: number;

  constructor({ members = 20, seed = 1, private: hidden }: CorpusOptions) {
    this.#state = seed;
    this.dids = typeof members === "number"
      ? Array.from(
        { length: members },
        () => `did:plc:${this.#letters("abcdefghijklmnopqrstuvwxyz234567", 24)}`,
      )
      : members;
    this.#humans = this.dids.slice(0, Math.ceil(this.dids.length * 0.6));
    this.#agents = this.dids.slice(this.#humans.length);
    const [founder, ...others] = this.dids;
    const space = this.space =
      this.#add(founder, "space", { name: `team-${seed}`, ...(hidden && { private: true }) }).uri;
    others.forEach((subject, i) => {
      const kind = this.#agents.includes(subject) ? "agent" : "human";
      this.#add(founder, "addMember", { space, subject, kind, role: i === 0 ? "admin" : "member" });
    });
    for (const name of ["plan", "implementation"]) {
      const instructions = this.#text(80);
      this.#add(founder, "artifactType", {
        space,
        name,
        scope: "goal",
        lifecycle: "versioned",
        instructions,
      });
    }
    this.#projects = Array.from(
      { length: PROJECTS },
      (_, i) =>
        this.#add(founder, "project", {
          space,
          name: `service-${i}`,
          gitUrl: `https://example.com/team/service-${i}.git`,
        }).uri,
    );
  }

  workOnGoal(messages = this.#below(10), bytes?: number): void {
    const { space } = this;
    const filler = bytes && Array.from({ length: bytes / 20 }, () => this.#text(12)).join("\n");
    const owner = this.#pick(this.#humans);
    const project = this.#pick(this.#projects);
    const goal =
      this.#add(owner, "goal", { space, project, title: this.#text(7), body: this.#text(60) }).uri;
    const labels = LABELS.filter(() => this.#chance(0.2));
    if (labels.length > 0) this.#add(owner, "labelGoal", { space, goal, labels });
    let parent: Ref | undefined;
    for (let i = 0; i < messages; i++) {
      const message = this.#add(this.#pick(this.dids), "message", {
        space,
        goal,
        body: filler ? `${this.#text(25)}\n${filler}`.slice(0, bytes) : this.#text(25),
        ...(parent && this.#chance(0.3) && { parent, root: parent }),
        ...(this.#chance(0.1) && { mentions: [this.#pick(this.#humans)] }),
      });
      parent ??= message;
    }
    const plan = this.#commission(goal, owner, "plan");
    const merged = plan && this.#commission(goal, owner, "implementation", plan);
    if (merged && this.#chance(0.9)) {
      this.#add(owner, "closeGoal", { space, goal, closed: true, disposition: "completed" });
    }
  }

  /** Versions of one unit until one is approved, which it returns, or the work is left waiting. */
  #commission(goal: string, owner: string, type: string, input?: Ref): Ref | undefined {
    const here = { space: this.space, goal };
    const byAgent = this.#agents.length > 0 && this.#chance(0.85);
    const assignee = this.#pick(byAgent ? this.#agents : this.#humans);
    let prev: Ref | undefined;
    while (true) {
      const basedOn = [prev ?? input ?? []].flat();
      const request = this.#add(owner, "artifactRequest", { ...here, type, assignee, basedOn });
      if (this.#chance(0.04)) return undefined;
      const commit = this.#letters("0123456789abcdef", 40);
      const usage = { inputTokens: this.#below(90_000), outputTokens: this.#below(9_000) };
      const artifact: Ref = this.#add(assignee, "artifact", {
        ...here,
        request,
        type,
        title: this.#text(6),
        body: this.#text(250),
        ...(prev && { prev }),
        ...(input && { commit }),
        ...(byAgent && { model: "model-1", usage }),
      });
      if (input && byAgent) {
        const result = {
          name: "test",
          command: "npm test",
          exitCode: 0,
          durationMs: this.#below(90_000),
          output: this.#text(30),
        };
        this.#add(assignee, "checkRun", { ...here, artifact, commit, results: [result] });
      }
      if (this.#chance(0.04)) return undefined;
      const verdict = this.#chance(0.7) ? "approve" : "request_changes";
      const findings = verdict === "approve"
        ? []
        : [{ severity: "warning" as const, body: this.#text(20) }];
      this.#add(owner, "review", {
        ...here,
        subject: artifact,
        verdict,
        body: this.#text(15),
        findings,
      });
      if (verdict === "approve") return artifact;
      prev = artifact;
    }
  }

  #add<K extends Kind>(did: string, kind: K, fields: Omit<Records[K], "createdAt">): Ref {
    const time = START + this.records.length * STEP_MS;
    const rkey = createTid(time * 1000, 0);
    const value = typed(kind, { ...fields, createdAt: new Date(time).toISOString() } as Records[K]);
    const record = {
      uri: recordUri(did, kind, rkey),
      cid: cidOfRecord(value),
      did,
      kind,
      rkey,
      value,
    };
    this.records.push(record);
    return pin(record);
  }

  /** About `words` words. */
  #text(words: number): string {
    return Array.from({ length: (words >> 1) + this.#below(words) }, () => this.#pick(WORDS)).join(
      " ",
    );
  }

  #letters(alphabet: string, length: number): string {
    return Array.from({ length }, () => this.#pick(alphabet)).join("");
  }

  #pick<T>(items: ArrayLike<T>): T {
    return items[this.#below(items.length)];
  }

  #chance(probability: number): boolean {
    return this.#below(1000) < probability * 1000;
  }

  /** A linear congruential generator, of which only the high bits are used. */
  #below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor(this.#state / 2 ** 32 * bound);
  }
}
