// The rows that let a list be read without folding: derived from one goal or project at a time.
import { needsOf } from "../fold/needs.ts";
import { nameKey } from "../fold/rules.ts";
import type { SpaceRules } from "../fold/folding.ts";
import type { FoldedTarget } from "../fold/target.ts";
import { headOf } from "../fold/units.ts";
import type { Database } from "../sqlite.ts";

const TABLES = [
  "goals",
  "requests",
  "heads",
  "inbox",
  "schedules",
  "allowances",
  "problems",
] as const;

type Rows = Record<(typeof TABLES)[number], Parameters<Database["insert"]>[1]>;

const json = JSON.stringify;

export function writeListings(
  db: Database,
  rules: SpaceRules,
  folded: Map<string, FoldedTarget>,
): void {
  const rows: Rows = {
    goals: [],
    requests: [],
    heads: [],
    inbox: [],
    schedules: [],
    allowances: [],
    problems: [],
  };
  for (const [part, target] of folded) addRows(rows, rules, part, target);
  const parts = json([...folded.keys()]);
  for (const table of TABLES) {
    db.run(`DELETE FROM ${table} WHERE part IN (SELECT value FROM json_each(?))`, [parts]);
    db.insert(`INSERT INTO ${table}`, rows[table]);
  }
  db.run("INSERT OR IGNORE INTO unindexed SELECT value FROM json_each(?)", [parts]);
}

function addRows(rows: Rows, rules: SpaceRules, part: string, target: FoldedTarget): void {
  for (const { uri, reason } of target.problems) rows.problems.push([part, uri, reason]);
  for (const item of target.inbox) {
    const { uri, createdAt } = item.subject;
    rows.inbox.push([part, item.did, Date.parse(createdAt), uri, item.kind, json(item)]);
  }
  if (!target.view) return;
  const { goal, project, requests, units, schedules, allowances } = target.view;
  if (allowances.length > 0 && goal?.state !== "ended") rows.allowances.push([part, project]);
  for (const it of schedules) {
    rows.schedules.push([part, it.uri, Date.parse(it.createdAt), json(it)]);
  }
  if (goal) {
    const { body: _body, origin: _origin, edit: _edit, issue, ...summary } = goal;
    rows.goals.push([
      part,
      project,
      goal.state,
      goal.stage,
      Date.parse(goal.updatedAt),
      json(goal.labels.map(nameKey)),
      json({ ...summary, issue: issue && { ...issue, body: undefined } }),
      nameKey(goal.title).replaceAll("\0", " "),
      issue?.id,
    ]);
  }
  for (const request of requests) {
    const { uri, state, ended, assignee, type, createdAt } = request;
    const at = Date.parse(createdAt);
    rows.requests.push([part, uri, project, state, ended, assignee, type, at, json(request)]);
  }
  for (const head of units.map(headOf)) {
    const { body: _body, reviews: _reviews, checks: _checks, ...long } = head;
    const { carried: _carried, saw: _saw, change: _change, responses: _responses, ...summary } =
      long;
    const needs = needsOf(rules, head).join(" ");
    const at = Date.parse(head.createdAt);
    rows.heads.push([part, head.uri, project, head.type, at, needs, json(summary)]);
  }
}
