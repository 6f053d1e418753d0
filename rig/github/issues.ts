// Issues for the stand-in. As on GitHub, the list of issues holds the pull requests too.
import { type HostedRepository, Rejected } from "./model.ts";
import type { Json } from "./schemas.ts";

type Call = { repository: HostedRepository; id: string; query: URLSearchParams };

const held = new WeakMap<HostedRepository, Json[]>();
let ids = 0;

/** Returns the issue, which a test may change. With `pull_request`, it is a pull request. */
export function openIssue(repository: HostedRepository, fields: Json): Json {
  const issues = held.get(repository) ?? [];
  const number = issues.length + 1;
  const html_url = `${repository.url}/${fields.pull_request ? "pull" : "issues"}/${number}`;
  const issue = { id: ++ids, number, html_url, state: "open", body: null, labels: [], ...fields };
  held.set(repository, [issue, ...issues]);
  return issue;
}

export const ISSUE_ROUTES: Record<string, (call: Call) => unknown> = {
  "GET /repos/{owner}/{repo}/issues"({ repository, query }) {
    const wanted = query.get("labels")?.toLowerCase().split(",") ?? [];
    return (held.get(repository) ?? []).filter(({ state, labels }) =>
      ["all", state].includes(query.get("state") ?? "open") &&
      wanted.every((label) => labels.some(({ name }: Json) => name.toLowerCase() === label))
    );
  },
  "GET /repos/{owner}/{repo}/issues/{issue_number}"({ repository, id }) {
    const issue = held.get(repository)?.find(({ number }) => number === Number(id));
    if (!issue) throw new Rejected("Not Found");
    return issue;
  },
};
