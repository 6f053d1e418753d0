// One row of Linear's or Jira's export, by its columns' names. JSON is brought to the same form.
import { RadialError } from "../errors.ts";
import { momentOf } from "./dates.ts";
import type { FoundIssue, Issue } from "./issue.ts";
import { linkAt, linkTo } from "./link.ts";

export interface Row {
  /** Such as "row 7", for messages. */
  place: string;
  /** By `columnKey`. Jira repeats a column for each of its values. */
  cells: Map<string, string[]>;
}

const KEY_COLUMNS = ["issuekey", "key", "identifier", "id"];
const TITLE_COLUMNS = ["summary", "title"];
const COLUMNS_OF = {
  body: ["description"],
  labels: ["labels"],
  state: ["status", "state", "statuscategory", "resolution", "completed", "completedat"],
};
const ISSUE_KEY = /^[\p{L}\d_]{1,50}-\d{1,12}$/u;
/** Linear puts this before text that a spreadsheet would run as a formula. */
const FORMULA_GUARD = /^'(?=[-+=@])/;

export function columnKey(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[^\p{L}\d]/gu, "");
}

export function isHeader(cells: string[]): boolean {
  const names = cells.map(columnKey);
  return [KEY_COLUMNS, TITLE_COLUMNS].every((any) => any.some((name) => names.includes(name)));
}

/** `site` is the tracker's address. */
export function issueOf({ place, cells }: Row, site?: string): FoundIssue {
  const cell = (...names: string[]): string =>
    names.flatMap((name) => cells.get(name) ?? []).map((text) => text.trim()).find(Boolean) ?? "";
  const key = cell(...KEY_COLUMNS).toUpperCase();
  const title = cell(...TITLE_COLUMNS).replace(FORMULA_GUARD, "");
  if (!ISSUE_KEY.test(key)) {
    const found = key ? `the key ${JSON.stringify(key.slice(0, 60))}` : "no key";
    throw new RadialError(`${place} has ${found}, not one such as ENG-12; correct or delete it`);
  }
  if (!title) throw new RadialError(`${place} (${key}) has no title; give it one, or delete it`);
  const own = linkAt(cell("url"));
  const link = own?.key === key ? own : site && linkTo(site, key);
  if (!link) {
    throw new RadialError(
      `${place} (${key}) has no link, and other trackers may have that key too; give the ` +
        "tracker's address, as in --url https://acme.atlassian.net or --url https://linear.app/acme",
    );
  }
  return {
    ...link,
    title,
    body: cell("description").replace(FORMULA_GUARD, ""),
    labels: (cells.get("labels") ?? []).flatMap((text) => text.split(",")).map((it) => it.trim())
      .sort(),
    state: stateOf(cell),
    createdAt: momentOf(cell("created", "createdat")),
    updatedAt: momentOf(cell("updated", "updatedat")),
    lacks: (["body", "labels", "state"] as const).filter((field) =>
      !COLUMNS_OF[field].some((name) => cells.has(name))
    ),
  };
}

/** A team names its statuses as it likes, so their names decide only where nothing else does. */
function stateOf(cell: (...names: string[]) => string): Issue["state"] {
  const dated = (...names: string[]): boolean => names.some((name) => /\d/.test(cell(name)));
  const words = [cell("status", "state"), cell("statustype"), cell("resolution")].map(columnKey);
  const says = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  const category = columnKey(cell("statuscategory"));
  if (["todo", "new", "inprogress", "indeterminate"].includes(category)) return "open";
  if (says(/^duplicate$/)) return "duplicate";
  if (dated("canceled", "canceledat") || says(/^(cancell?ed|wont(do|fix))$/)) return "abandoned";
  const done = dated("completed", "completedat", "resolved", "resolutiondate") ||
    category === "done" || says(/^(done|closed|resolved|completed|fixed)$/);
  return done ? "completed" : dated("archived", "archivedat") ? "abandoned" : "open";
}
