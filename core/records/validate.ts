import { jsonToLex, type JsonValue } from "@atproto/lex-json";
import type { l } from "@atproto/lex-schema";
import { messageOf } from "../errors.ts";
import { clip } from "../text/terminal.ts";
import { mayBeCopy } from "./copies.ts";
import { SCHEMAS } from "./schemas.ts";
import type { Kind, Records } from "./types.ts";
import { collectionOf, kindOf } from "./uri.ts";

const COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const COMMIT_FIELDS: Partial<Record<Kind, string[]>> = {
  artifact: ["commit", "baseCommit"],
  artifactRequest: ["baseCommit"],
  change: ["commit"],
  checkRun: ["commit"],
  project: ["firstCommit"],
  restack: ["commit", "baseCommit"],
};
const DATETIME_FIELDS = ["createdAt", "expiresAt", "renewedAt"];
const MAX_PROBLEM_LENGTH = 300;
/** Unknown fields may hold anything, and runtimes overflow their stacks at different depths. */
const MAX_RECORD_DEPTH = 32;

/** These are filed under exactly one of a goal and a project. */
const TARGETED: ReadonlySet<Kind> = new Set([
  "artifact",
  "artifactRequest",
  "ask",
  "change",
  "checkRequest",
  "checkRun",
  "claim",
  "dismissal",
  "message",
  "pickAttempt",
  "pullState",
  "receipt",
  "restack",
  "retractRequest",
  "review",
  "schedule",
  "turnSpend",
]);

const UNITS: Record<string, string> = { grapheme: "characters", string: "bytes", array: "items" };

export function isKind(name: string | undefined): name is Kind {
  return name !== undefined && Object.hasOwn(SCHEMAS, name);
}

/** The record as it is stored and signed. */
export function typed<K extends Kind>(kind: K, value: Records[K]): Records[K] & { $type: string } {
  return { ...value, $type: collectionOf(kind) };
}

/**
 * Why a record in JSON form is not a valid one of its kind, if it is not. Writers and readers all
 * use this, so nothing is written that a reader would drop.
 */
export function problemWith(kind: string, value: unknown): string | undefined {
  // Replicas store these words, and `core/replica/unknown.ts` finds such records by them.
  if (!isKind(kind)) return `this version does not know ${kind} records`;
  if (nestsOver(value, MAX_RECORD_DEPTH)) return `it nests over ${MAX_RECORD_DEPTH} deep`;
  try {
    // These hold blobs, the one field whose JSON form is not its data form.
    const data = kind === "image" || kind === "change"
      ? jsonToLex(value as JsonValue, { strict: true })
      : value;
    const result = SCHEMAS[kind].safeValidate(data);
    if (!result.success) return clip(describe(result.reason.issues[0]), MAX_PROBLEM_LENGTH);
  } catch (error) {
    return clip(messageOf(error), MAX_PROBLEM_LENGTH);
  }
  return beyondLexicon(kind, value as Record<string, unknown>) ??
    (kind === "recordCopies" ? problemInCopies(value as Records["recordCopies"]) : undefined);
}

/** The fold takes each copy as it takes a record, so each must pass as one. */
function problemInCopies({ space, kind, records }: Records["recordCopies"]): string | undefined {
  if (!mayBeCopy(kind)) return `${kind} records cannot be copied`;
  for (const { rkey, json } of records) {
    let copy;
    try {
      copy = JSON.parse(json);
    } catch {
      return `its copy of ${rkey} is not JSON`;
    }
    const problem = problemWith(kind, copy);
    if (problem) return problem;
    if (copy.space !== space) return `its copy of ${rkey} belongs to another space`;
  }
}

function nestsOver(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  return Object.values(value).some((inner) => nestsOver(inner, levels - 1));
}

function describe(issue: l.Issue): string {
  const field = issue.path.join(".") || "the record";
  if ("maximum" in issue && "actual" in issue && "type" in issue) {
    const unit = UNITS[String(issue.type)] ?? "";
    return `${field} has ${issue.actual} ${unit}, over the limit of ${issue.maximum}`;
  }
  return `${field}: ${issue.message}`;
}

/** The rules that a lexicon cannot state. */
function beyondLexicon(kind: Kind, value: Record<string, unknown>): string | undefined {
  for (const field of kind === "claim" ? DATETIME_FIELDS : ["createdAt"]) {
    const time = value[field];
    if (typeof time === "string" && !isRealDate(time)) return `${field} is not a real date`;
  }
  if (TARGETED.has(kind)) {
    const { goal, project } = value as { goal?: string; project?: string };
    if ((goal === undefined) === (project === undefined)) {
      return "it must name exactly one of a goal and a project";
    }
    const field = goal === undefined ? "project" : "goal";
    if (kindOf(goal ?? project!) !== field) return `its ${field} is not a ${field} record`;
  }
  for (const field of COMMIT_FIELDS[kind] ?? []) {
    const commit = value[field];
    if (typeof commit === "string" && !COMMIT.test(commit)) {
      return `${field} must be 40 or 64 lowercase hex digits`;
    }
  }
}

/** `Date` turns February 30 into March 2, and runtimes differ on a leap second. */
function isRealDate(time: string): boolean {
  if (Number.isNaN(Date.parse(time))) return false;
  const day = Number(time.slice(8, 10));
  return day <= 28 || new Date(time.slice(0, 10)).getUTCDate() === day;
}
