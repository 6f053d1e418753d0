// Brings the stored views up to date by folding only the partitions marked dirty.
//
// A review marks its own goal alone. A grant to Bob marks the space's partition; folding that shows
// that Bob's standing changed, which marks each goal with a record that mentions him. A removal or
// a new type can change any goal, so it marks them all. A goal that waits on a marked one is folded too.
import { SPACE_PARTITION, UNFOLDED_PARTITIONS } from "../fold/partition.ts";
import type { SpaceRules } from "../fold/folding.ts";
import { foldSpace } from "../fold/space.ts";
import { type FoldedTarget, foldTarget } from "../fold/target.ts";
import type { SpaceView } from "../fold/views.ts";
import type { Database } from "../sqlite.ts";
import { writeListings } from "./listings.ts";
import { readForFold, type Reading, readOutlines } from "./remarks.ts";
import { FOLD_VERSION } from "./schema.ts";
import { fileAgain, readPartitions, replaceKept } from "./store.ts";

/** Partitions folded at once, which bounds the memory of a full fold. */
const CHUNK = 100;

/** Each costs a pass over the records, so for more it is cheaper to fold everything. */
const MAX_SEARCHED_MEMBERS = 8;

const MARK = `INSERT OR IGNORE INTO dirty SELECT part FROM (
  SELECT part, project, stored FROM records UNION ALL SELECT part, project, stored FROM kept
) WHERE part IS NOT NULL`;

/** Folds the space's own partition, and marks the goals and projects that the change can affect. */
export function refoldSpace(db: Database, uri: string): void {
  const [old] = db.json<SpaceView>("SELECT json FROM space WHERE fold = ?", [FOLD_VERSION]);
  const { view, kept, problems } = foldSpace(uri, readPartitions(db, [SPACE_PARTITION]));

  if (!old) fileAgain(db);
  if (!old || differs(old.former, view.former)) {
    db.run("INSERT OR IGNORE INTO dirty SELECT part FROM kept");
    replaceKept(db, kept);
  }
  if (!old || differs(old, view, wideRules)) db.run(MARK);
  else {
    const standing = ({ members }: SpaceView): [string, unknown][] =>
      members.map(({ did, kind, role }) => [did, [kind, role]]);
    // A member's standing bears on what they wrote, and on what is assigned to them or names them.
    const changed = changedKeys(standing(old), standing(view));
    if (changed.length > MAX_SEARCHED_MEMBERS) db.run(MARK);
    else for (const did of changed) db.run(`${MARK} AND instr(stored, ?)`, [did]);
    const settings = ({ projects }: SpaceView): [string, unknown][] =>
      projects.map((project) => [project.uri, project]);
    for (const project of changedKeys(settings(old), settings(view))) {
      db.run(`${MARK} AND project = ?`, [project]);
      db.run("INSERT OR IGNORE INTO dirty VALUES (?)", [project]);
    }
  }

  db.run("DELETE FROM space");
  db.insert("INSERT INTO space", [[FOLD_VERSION, crypto.randomUUID(), JSON.stringify(view)]]);
  db.run("DELETE FROM problems WHERE part = ?", [SPACE_PARTITION]);
  db.insert("INSERT INTO problems", problems.map((p) => [SPACE_PARTITION, p.uri, p.reason]));
  db.run("DELETE FROM dirty WHERE part = ?", [SPACE_PARTITION]);
}

export function refoldTargets(db: Database, rules: SpaceRules): void {
  db.run("INSERT OR IGNORE INTO dirty SELECT part FROM awaits WHERE other IN dirty");
  db.run("DELETE FROM awaits WHERE part IN dirty");
  const dirty = db.json<string>("SELECT json_quote(part) AS json FROM dirty")
    .filter((part) => !UNFOLDED_PARTITIONS.includes(part));
  for (let at = 0; at < dirty.length; at += CHUNK) {
    const parts = dirty.slice(at, at + CHUNK);
    const readings = readForFold(db, parts, rules.roster.dids());
    const folded = new Map(
      parts.map((part) => [part, foldPartition(db, rules, part, readings.get(part)!)]),
    );
    const awaits = [...folded].flatMap(([part, { others }]) => others.map((it) => [part, it]));
    db.insert("INSERT INTO awaits", awaits);
    writeListings(db, rules, folded);
  }
  db.run("DELETE FROM dirty");
}

/** `others` are the partitions that it read, since a request of its own waits on theirs. */
export function foldPartition(
  db: Database,
  rules: SpaceRules,
  part: string,
  { records, omitted }: Reading,
): FoldedTarget & { others: string[] } {
  const members = rules.roster.dids();
  const others: string[] = [];
  const folded = foldTarget(rules, part, records, (other) => {
    others.push(other);
    return foldTarget(rules, other, readForFold(db, [other], members).get(other)!.records).view;
  });
  if (!folded.view && omitted > 0) {
    // Each record under a goal that does not count is a problem of its own.
    return foldPartition(db, rules, part, {
      records: readOutlines(db, [part], members),
      omitted: 0,
    });
  }
  if (folded.view?.goal) folded.view.goal.counts.messages += omitted;
  return { ...folded, others };
}

/** What can change the fold of a partition whoever wrote its records. */
function wideRules({ removals, former, types }: SpaceView): unknown {
  return [removals, former, types.map((type) => [type.name, type.lifecycle, type.producesCode])];
}

function differs<T>(a: T, b: T, part: (value: T) => unknown = (value) => value): boolean {
  return JSON.stringify(part(a)) !== JSON.stringify(part(b));
}

function changedKeys(before: [string, unknown][], after: [string, unknown][]): string[] {
  const [old, current] = [new Map(before), new Map(after)];
  return [...new Set([...old.keys(), ...current.keys()])]
    .filter((key) => differs(old.get(key), current.get(key)));
}
