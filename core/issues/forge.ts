// Imports from a repository on a forge. The forges differ only in their paths and their fields.
import { RadialError, UsageError } from "../errors.ts";
import { type GitUrl, parseGitUrl } from "../git/url.ts";
import type { ForgeKind, Found, Importer, ImportJob, Issue, IssueFilter } from "./issue.ts";

/** What another server calls public may be so only within a company's network. */
export const PUBLIC_FORGES: Record<string, ForgeKind | undefined> = {
  "github.com": "github",
  "gitlab.com": "gitlab",
  "codeberg.org": "gitea",
  "gitea.com": "gitea",
};

const ISSUE_URL =
  /^(https?:\/\/[^/\s]+\/\S+?)(?:\/-)?\/(?:issues|work_items)\/(\d+)\/?(?:[?#]\S*)?$/i;

export interface Dialect<Repository, Reply> {
  kind: ForgeKind;
  repository(reply: Repository): { web: string; isPublic: boolean };
  query(filter: IssueFilter): Record<string, string>;
  /** Nothing for a pull request. `id` is the forge's own, which outlasts a renamed repository. */
  issue(reply: Reply): Listed | undefined;
}

type Listed = Omit<Issue, "id" | "key" | "url"> & {
  id: number;
  url: string;
  /** Hidden even in a public repository. */
  confidential?: boolean;
};

export function issueAt(url: string): { repository: string; number: string } | undefined {
  const [, repository, number] = ISSUE_URL.exec(url.trim()) ?? [];
  return repository === undefined ? undefined : { repository, number };
}

export function forgeImporter<Repository, Reply>(dialect: Dialect<Repository, Reply>): Importer {
  return {
    async read(job): Promise<Found> {
      const named = issueAt(job.source);
      const given = locate(dialect.kind, named?.repository ?? job.source, job);
      const api = await job.forge(dialect.kind, given);
      const reply = await api.find<Repository>("");
      if (!reply) {
        throw new RadialError(
          `${given.host} shows no repository ${given.path}; check the name, and if it is private, ${api.remedy}`,
        );
      }
      const { web, isPublic } = dialect.repository(reply);
      const repository = parseGitUrl(web);
      const one = async (number: string): Promise<Listed[]> => {
        const reply = await api.find<Reply>(`/issues/${number}`);
        const issue = reply && dialect.issue(reply);
        // One that was moved is answered from its new repository, which may be private.
        return issue && issueAt(issue.url)?.repository === web ? [issue] : [];
      };
      const all = async (): Promise<Listed[]> => {
        const query = Object.entries(dialect.query(job.filter)).filter(([, value]) => value);
        const replies = await api.list<Reply>(`/issues?${new URLSearchParams(query)}`);
        const found = replies.flatMap((reply) => dialect.issue(reply) ?? []);
        const seen = new Set(found.map(({ url }) => url));
        // An issue that has been closed is no longer listed, and its goal should follow.
        for (const { url = "" } of job.filter.state === "open" ? job.known() : []) {
          const at = issueAt(url);
          if (at?.repository === web && !seen.has(url)) found.push(...await one(at.number));
        }
        const open = found.filter(({ confidential }) => !confidential);
        if (open.length < found.length) {
          job.warn("Confidential issues were left out. To import one, name it by its URL.");
        }
        return open;
      };
      const found = named ? await one(named.number) : await all();
      if (named && found.length === 0) {
        throw new RadialError(`${web} has no issue ${named.number}; check the URL`);
      }
      return {
        name: repository.identity,
        named: named !== undefined,
        isPublic: isPublic && PUBLIC_FORGES[given.host] === dialect.kind &&
          !found.some(({ confidential }) => confidential),
        issues: found.map(({ confidential: _, id, ...issue }) => ({
          ...issue,
          id: `${repository.host}:${id}`,
          key: `${repository.path}#${issueAt(issue.url)?.number}`,
        })),
      };
    },
  };
}

/** A bare `owner/name` is on the project's own host, unless that is another kind of forge. */
function locate(kind: ForgeKind, source: string, { gitUrl }: ImportJob): GitUrl {
  const text = source.trim().replace(/(\/-)?\/issues\/?(\?.*)?$/, "");
  const project = parseGitUrl(gitUrl);
  const usable = project.kind !== "local" && (PUBLIC_FORGES[project.host] ?? kind) === kind;
  if (text === "" && usable) return project;
  if (/^[^/]*:/.test(text)) return parseGitUrl(text);
  if (/^[^/]+\.[^/]+\/.+\/./.test(text)) return parseGitUrl(`https://${text}`);
  if (/^[^/]+\/./.test(text) && (usable || kind !== "gitea")) {
    return parseGitUrl(
      usable ? `${project.kind}://${project.host}/${text}` : `https://${kind}.com/${text}`,
    );
  }
  throw new UsageError("name the repository by its URL, as in https://HOST/OWNER/NAME");
}
