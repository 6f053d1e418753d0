import { file } from "./file.ts";
import { forgeImporter } from "./forge.ts";
import type { Importer, ImporterName, Issue } from "./issue.ts";

/** Gitea and Forgejo follow GitHub's shapes. */
interface HubRepository {
  html_url: string;
  private: boolean;
  /** On Gitea, its owner is hidden. */
  internal?: boolean;
  owner?: { visibility?: string };
}

interface HubIssue {
  id: number;
  html_url: string;
  title: string;
  body?: string | null;
  labels?: (string | { name: string })[] | null;
  state: string;
  state_reason?: string | null;
  pull_request?: unknown;
}

interface LabIssue {
  id: number;
  web_url: string;
  title: string;
  description: string | null;
  labels: string[];
  state: string;
  confidential: boolean;
}

const REASONS: Record<string, Issue["state"]> = {
  not_planned: "abandoned",
  duplicate: "duplicate",
};

function hub(kind: "github" | "gitea", paging: Record<string, string>): Importer {
  return forgeImporter<HubRepository, HubIssue>({
    kind,
    repository: (it) => ({
      web: it.html_url,
      isPublic: !it.private && !it.internal && (it.owner?.visibility ?? "public") === "public",
    }),
    query: ({ state, labels }) => ({ state, labels: labels.join(","), ...paging }),
    issue: (it) =>
      it.pull_request ? undefined : {
        id: it.id,
        url: it.html_url,
        title: it.title,
        body: it.body ?? "",
        labels: (it.labels ?? []).map((label) => typeof label === "string" ? label : label.name),
        state: it.state === "open" ? "open" : REASONS[it.state_reason ?? ""] ?? "completed",
      },
  });
}

const gitlab = forgeImporter<
  { web_url: string; visibility?: string; issues_access_level?: string },
  LabIssue
>({
  kind: "gitlab",
  repository: (it) => ({
    web: it.web_url,
    isPublic: it.visibility === "public" && it.issues_access_level !== "private",
  }),
  query: ({ state, labels }) => (
    { state: state === "open" ? "opened" : state, labels: labels.join(","), per_page: "100" }
  ),
  issue: ({ id, web_url: url, title, description, labels, state, confidential }) => ({
    ...{ id, url, title, labels, confidential },
    body: description ?? "",
    state: state === "closed" ? "completed" : "open",
  }),
});

export const IMPORTERS: Record<ImporterName, Importer> = {
  github: hub("github", { per_page: "100" }),
  gitea: hub("gitea", { type: "issues", limit: "50" }),
  gitlab,
  file,
};
