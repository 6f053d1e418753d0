import { RadialError } from "../errors.ts";
import { csvRows } from "./csv.ts";
import type { FoundIssue, Importer } from "./issue.ts";
import { jsonRows } from "./json.ts";
import { linkTo } from "./link.ts";
import { issueOf } from "./rows.ts";

/** CSV or JSON, as Linear and Jira export it. */
export const file: Importer = {
  read({ source, url }) {
    if (url !== undefined) linkTo(url, "");
    try {
      return { name: "the file", isPublic: false, issues: issuesIn(source, url) };
    } catch (cause) {
      if (!(cause instanceof RadialError)) throw cause;
      throw new RadialError(`cannot import the file: ${cause.message}`, { cause });
    }
  },
};

function issuesIn(source: string, site?: string): FoundIssue[] {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const issues = new Map<string, FoundIssue>();
  for (const row of /^\s*(\{|\[\s*[{\]])/.test(text) ? jsonRows(text) : csvRows(text)) {
    const issue = issueOf(row, site);
    if (JSON.stringify(issues.get(issue.id) ?? issue) !== JSON.stringify(issue)) {
      throw new RadialError(`${row.place} repeats ${issue.key} with other content; delete one`);
    }
    issues.set(issue.id, issue);
  }
  return [...issues.values()];
}
