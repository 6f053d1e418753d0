import type { Need } from "../fold/needs.ts";
import { byCodeUnit } from "../fold/order.ts";
import {
  entryOf,
  IMAGE_PARTITION,
  Partition,
  partitionOf,
  SPACE_PARTITION,
  STATUS_PARTITION,
  UNFOLDED_PARTITIONS,
} from "../fold/partition.ts";
import { NOT_A_MEMBER } from "../fold/rules.ts";
import { mapByUri, SpaceRules } from "../fold/folding.ts";
import type * as views from "../fold/views.ts";
import { shortId } from "../records/id.ts";
import { slotRef } from "../records/slot.ts";
import type { BlobRef, Kind, Ref, Stored } from "../records/types.ts";
import { kindOf, splitUri } from "../records/uri.ts";
import type { Document } from "../search/documents.ts";
import { termsOf } from "../search/words.ts";
import type { Database } from "../sqlite.ts";
import { contentsOf } from "./contents.ts";
import * as filters from "./filters.ts";
import { refoldSpace, refoldTargets } from "./refold.ts";
import { readOutlines } from "./remarks.ts";
import { FOLD_VERSION } from "./schema.ts";
import * as search from "./search.ts";
import { readChanges, readRepo, urisByOthers } from "./store.ts";
import { messageIn, Targets } from "./targets.ts";
import { Texts } from "./texts.ts";

const MAX_MATCHES = 50;
/** Indexing this many goals takes long enough to mention. */
const MANY_UNINDEXED = 500;

/**
 * The fold of a replica, always as of its latest record. Lists come from stored rows, and one
 * goal or project is folded when asked for, so no read grows with the size of the space. Views are
 * shared between callers and must not be changed.
 */
export class SpaceIndex {
  readonly #db: Database;
  readonly #uri: string;
  #space?: { stamp: string; rules: SpaceRules };
  readonly #texts: Texts;
  readonly #targets: Targets;

  constructor(db: Database, uri: string) {
    this.#db = db;
    this.#uri = uri;
    this.#texts = new Texts(db);
    this.#targets = new Targets(db, this.#texts);
  }

  #rules(): SpaceRules {
    const current = (): string | undefined =>
      this.#db.get<{ stamp: string }>(
        "SELECT stamp FROM space WHERE fold = ? AND NOT EXISTS (SELECT 1 FROM dirty WHERE part = ?)",
        [FOLD_VERSION, SPACE_PARTITION],
      )?.stamp;
    const stamp = current() ?? this.#db.transaction(() => {
      refoldSpace(this.#db, this.#uri);
      return current()!;
    });
    if (this.#space?.stamp !== stamp) {
      const [view] = this.#db.json<views.SpaceView>("SELECT json FROM space");
      this.#space = { stamp, rules: new SpaceRules(view) };
      this.#targets.clear();
    }
    return this.#space.rules;
  }

  /** Does the folding that is owed. */
  settle(): void {
    this.#rules();
    if (!this.#db.get("SELECT 1 FROM dirty LIMIT 1")) return;
    this.#db.transaction(() => refoldTargets(this.#db, this.#rules()));
  }

  #list<View>(table: string, where: filters.Where, order: string, page: filters.Page): View[] {
    this.settle();
    const rows = this.#db.json<View>(
      `SELECT json FROM ${table} WHERE ${where.sql} ORDER BY ${order} LIMIT ? OFFSET ?`,
      [...where.parameters, Number.isFinite(page.limit) ? page.limit! : -1, page.offset ?? 0],
    );
    return table === "goals" || table === "inbox" ? rows : this.#texts.attach(rows);
  }

  space(): views.SpaceView {
    return this.#rules().view;
  }

  member(did: string): views.MemberView | undefined {
    return this.#rules().roster.member(did);
  }

  type(name: string): views.TypeView | undefined {
    return this.#rules().types.get(name);
  }

  project(uri: string): views.ProjectView | undefined {
    return this.#rules().projects.get(uri);
  }

  /** What members have written in these partitions, and what is kept there of former members. */
  records(parts: string[], { remarks = true } = {}): Stored[] {
    const records = readOutlines(this.#db, parts, this.#rules().roster.dids(), remarks);
    // Only what is filed under a goal or a project has an outline.
    this.#texts.attach(records.filter((record) => partitionOf(record).startsWith("at://")));
    return records;
  }

  /** One author's valid records, or for a former member those that are kept. */
  recordsBy(did: string): Stored[] {
    return readRepo(this.#db, this.#rules().roster.former(did) ? "kept" : "records", did);
  }

  /** Latest activity first. */
  goals(filter: filters.GoalFilter = {}): views.GoalSummary[] {
    return this.#list("goals", this.#whereGoals(filter), "at DESC, part DESC", filter);
  }

  countGoals(filter: filters.GoalFilter = {}): number {
    this.settle();
    const { sql, parameters } = this.#whereGoals(filter);
    return this.#db.json<number>(`SELECT count(*) AS json FROM goals WHERE ${sql}`, parameters)[0];
  }

  #whereGoals(filter: filters.GoalFilter): filters.Where {
    const terms = termsOf(filter.text ?? "");
    if (terms.length === 0) return filters.whereGoals(filter);
    while (this.#indexSome());
    return filters.whereGoals(filter, search.goalQuery(this.#db, terms));
  }

  /** Does a part of the indexing that is owed, and says whether there was any. */
  #indexSome(): boolean {
    this.settle();
    if (search.countUnindexed(this.#db) === 0) return false;
    this.#db.transaction(() => (this.settle(), search.indexSome(this.#db, this.#rules())));
    return true;
  }

  /** Does the indexing that a search would, with pauses for whatever else the process has to do. */
  async prepareSearch(tell?: (text: string) => void): Promise<void> {
    this.settle();
    const many = search.countUnindexed(this.#db) >= MANY_UNINDEXED;
    if (many) tell?.("Indexing the space. Later searches index only what has changed.");
    while (this.#indexSome()) await new Promise((resolve) => setTimeout(resolve));
    if (many) search.compactIndex(this.#db);
  }

  /** What has every term, in no order: all of it, or else at least `wanted` of the likeliest. */
  matches(terms: string[], filter: search.SearchFilter, wanted: number): Document[] {
    while (this.#indexSome());
    return search.candidates(this.#db, terms, filter, wanted);
  }

  /** A goal's title or a project's name, without folding it. */
  titleOf(target: string): string | undefined {
    this.settle();
    const sql = "SELECT json -> 'title' AS json FROM goals WHERE part = ?";
    return this.project(target)?.name ?? this.#db.json<string>(sql, [target])[0];
  }

  /** The labels on the goals in a state, each in one of its spellings, most used first. */
  labels(state: filters.GoalFilter["state"] = "live"): string[] {
    this.settle();
    return this.#db.json(
      `SELECT json_quote(min(value)) AS json FROM goals, json_each(goals.json, '$.labels')
       WHERE ? IN (state, 'all') GROUP BY lower(value) ORDER BY count(*) DESC, lower(value)`,
      [state],
    );
  }

  /** A goal or a project, with all that is filed under it. */
  target(uri: string): views.TargetView | undefined {
    return this.#targets.get(this.#rules(), uri);
  }

  /** The goal or project that a record is, or is filed under. */
  targetOf(uri: string): views.TargetView | undefined {
    if (kindOf(uri) === "project" || kindOf(uri) === "goal") return this.target(uri);
    const table = this.#rules().roster.former(splitUri(uri).did) ? "kept" : "records";
    const part = this.#db.get<{ part: string | null }>(
      `SELECT part FROM ${table} WHERE uri = ?`,
      [uri],
    )?.part ?? this.#asks(shortId(uri)).map(partitionOf)[0];
    return part && !UNFOLDED_PARTITIONS.includes(part) ? this.target(part) : undefined;
  }

  /** An ask has the id of the request that it opens, which has no record of its own. */
  #asks(prefix: string): Stored<"ask">[] {
    return this.#db.json(
      `SELECT stored AS json FROM kept WHERE id >= ?1 AND id < ?2 AND kind = 'ask'
       UNION ALL SELECT stored FROM records
       WHERE id >= ?1 AND id < ?2 AND kind = 'ask' AND stored IS NOT NULL LIMIT ${MAX_MATCHES}`,
      [prefix, `${prefix}~`],
    );
  }

  request(uri: string): views.RequestView | undefined {
    return contentsOf(this.targetOf(uri))?.requests.get(uri);
  }

  artifact(uri: string): views.ArtifactView | undefined {
    return contentsOf(this.targetOf(uri))?.artifacts.get(uri);
  }

  /** The unit that an artifact belongs to. */
  unit(artifact: string): views.UnitView | undefined {
    const contents = contentsOf(this.targetOf(artifact));
    return contents?.units.get(contents.artifacts.get(artifact)?.unit ?? "");
  }

  review(uri: string): views.ReviewView | undefined {
    return contentsOf(this.targetOf(uri))?.reviews.get(uri);
  }

  message(uri: string): views.MessageView | undefined {
    const target = kindOf(uri) === "message" ? this.targetOf(uri) : undefined;
    return target && messageIn(target, uri);
  }

  requests(filter: filters.RequestFilter = {}): views.RequestView[] {
    const order = filter.newestFirst ? "at DESC, uri DESC" : "at, uri";
    return this.#list("requests", filters.whereRequests(filter), order, filter);
  }

  /** The head of each unit, newest first. */
  artifacts(filter: filters.ArtifactFilter = {}): views.ArtifactSummary[] {
    return this.#list("heads", filters.whereArtifacts(filter), "at DESC, uri DESC", filter);
  }

  /** The heads that a daemon owes something, oldest first. */
  needing(need: Need): views.ArtifactSummary[] {
    // A partial index is used only if its condition is spelled out.
    return this.#list("heads", { sql: `instr(needs, '${need}')`, parameters: [] }, "at, uri", {});
  }

  /** Newest first. */
  inbox(did: string, limit?: number, now: number = Date.now()): views.InboxItem[] {
    const sql = "did = ? AND ifnull(unixepoch(json ->> 'from') * 1000, 0) <= ?";
    const where = { sql, parameters: [did, now] };
    return this.#list("inbox", where, "at DESC, uri DESC, kind DESC", { limit });
  }

  /** The goals and projects that others' requests wait on. */
  awaited(): string[] {
    this.settle();
    return this.#db.json("SELECT DISTINCT json_quote(other) AS json FROM awaits");
  }

  /** The live goals and the projects in which someone has signed an allowance. */
  allowing(project?: string): string[] {
    this.settle();
    const sql =
      "SELECT json_quote(part) AS json FROM allowances WHERE project = ifnull(?, project)";
    return this.#db.json(sql, [project ?? null]);
  }

  /** Newest first. */
  schedules(): views.ScheduleView[] {
    return this.#list("schedules", { sql: "1", parameters: [] }, "at DESC, uri DESC", {});
  }

  images(): views.ImageView[] {
    return new Partition(this.records([IMAGE_PARTITION]))
      .of("image")
      .map((record) => {
        const { blob, alt, name } = record.value;
        return { ...entryOf(record), blob, alt, name };
      });
  }

  /** What each daemon last said of itself, the latest last. */
  statuses(): Stored<"agentStatus">[] {
    const { notAgent } = this.#rules().roster;
    return new Partition(this.records([STATUS_PARTITION])).of("agentStatus", notAgent);
  }

  /** Every blob that a member's record names. */
  blobs(): BlobRef[] {
    const agents = this.space().members.filter(({ kind }) => kind === "agent");
    return [
      ...this.images().map(({ blob }) => blob),
      ...readChanges(this.#db, agents.map(({ did }) => did)).flatMap(({ value }) => value.parts),
    ];
  }

  /** The valid records whose short id starts with `prefix`, whether or not they count. */
  find(prefix: string): (Ref & { kind: Kind })[] {
    this.#rules();
    const slots = mapByUri(this.#asks(prefix).map(({ value }) => slotRef(value))).values();
    const found = this.#db.json<Ref & { kind: Kind }>(
      `SELECT json_object('uri', named, 'cid', cid, 'kind', kind) AS json FROM (
         SELECT id, iif(kind = 'goal', part, uri) AS named, cid, kind FROM kept WHERE id >= ?1 AND id < ?2
         UNION ALL SELECT id, iif(kind = 'goal', part, uri), cid, kind FROM records
         WHERE id >= ?1 AND id < ?2 AND stored IS NOT NULL AND uri NOT IN (SELECT uri FROM kept)
       ) WHERE kind <> 'ask' GROUP BY named ORDER BY id LIMIT ${MAX_MATCHES}`,
      [prefix, `${prefix}~`],
    );
    return [...found, ...slots.map((slot) => ({ ...slot, kind: "artifactRequest" as const }))];
  }

  /** The records left out, each with its reason. */
  problems(): views.Problem[] {
    this.settle();
    const strangers = urisByOthers(this.#db, this.#rules().roster.dids())
      .map((uri) => ({ uri, reason: NOT_A_MEMBER }));
    return this.#db.json<views.Problem>(
      `SELECT json_object('uri', uri, 'reason', reason) AS json FROM (
         SELECT uri, reason FROM problems
         UNION ALL SELECT uri, problem FROM records WHERE problem IS NOT NULL
       )`,
    ).concat(strangers).sort((a, b) => byCodeUnit(a.uri, b.uri));
  }
}
