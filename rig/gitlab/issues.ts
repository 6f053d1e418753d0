import { type Json, notFound } from "./model.ts";
import type { Routes } from "./routes.ts";

/** Serves these issues, numbered from 1, in every project. Labels match by their exact spelling. */
export function issueRoutes(issues: Json[]): Routes {
  const all = (url: string): Json[] =>
    issues.map((issue, at) => ({
      ...{ id: 1000 + at, iid: at + 1, web_url: `${url}/-/issues/${at + 1}` },
      ...{ state: "opened", description: null, labels: [], confidential: false, ...issue },
    }));
  return {
    "GET /projects/{id}/issues": ({ project, query }) =>
      all(project.url).reverse().filter(({ state, labels }) =>
        ["all", state].includes(query.get("state") ?? "all") &&
        (query.get("labels")?.split(",") ?? []).every((label) => labels.includes(label))
      ),
    "GET /projects/{id}/issues/{issue_iid}": ({ project, id }) =>
      all(project.url)[Number(id) - 1] ?? notFound("Issue"),
  };
}
