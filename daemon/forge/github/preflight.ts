// What would stop an implementation on GitHub, found out before a turn is paid for.
import { UnavailableError } from "../../../core/errors.ts";
import { ApiError } from "../../../core/forge/api.ts";
import { type GitHubRepository, sameName } from "./pulls.ts";

interface RepositoryReply {
  full_name: string;
  default_branch: string;
  archived: boolean;
  permissions?: { pull: boolean; push: boolean };
}

export function preflight(
  repository: GitHubRepository,
): (signal: AbortSignal) => Promise<string | undefined> {
  const { api, path, web } = repository;
  const { login } = api;
  /** The token that has been seen to be allowed to open pull requests. */
  let proven: string | undefined;

  async function check(token: string, signal: AbortSignal): Promise<string | undefined> {
    const { full_name, default_branch, archived, permissions } = await api.poll(
      `/repos/${path}`,
      ({ full_name, default_branch, archived, permissions }: RepositoryReply) => (
        { full_name, default_branch, archived, permissions }
      ),
      signal,
    );
    // Git and reads go on working under the old name, but pull requests have the new one.
    if (!sameName(full_name, path)) {
      return `${web} is now ${full_name}; give the project that URL with ` +
        "`radial project edit --git-url`, and allow it";
    }
    if (archived) return `${web} is archived; unarchive it to take implementations`;
    // An app's token reports no permission at all, whatever it has.
    if (permissions?.pull && !permissions.push) {
      return `your token cannot push to ${web}; get write access, or ${login.remedy}`;
    }
    if (proven === token) return undefined;
    // No call tells a token's own permissions. A pull request from a branch into itself can never
    // be opened, and GitHub says so (422) only to a token that could open another.
    const body = { head: default_branch, base: default_branch };
    const status = await api.json({ method: "POST", path: `/repos/${path}/pulls`, body, signal })
      .catch((error) => error instanceof ApiError ? error.status : Promise.reject(error));
    if (status === 403 || status === 404) {
      return `your token cannot open pull requests on ${web}; give it write access to them`;
    }
    proven = token;
    return undefined;
  }

  return async (signal) => {
    const token = await login.find(signal);
    if (!token) return `opening pull requests on ${login.host} needs a token; ${login.remedy}`;
    return await check(token.value, signal).catch((error) => {
      if (error instanceof ApiError) return error.message;
      if (error instanceof UnavailableError) return undefined;
      throw error;
    });
  };
}

/** Whether a ruleset would refuse an unsigned commit on a reserved branch, which need not exist. */
export async function requiresSignatures(
  { api, path }: GitHubRepository,
  signal: AbortSignal,
): Promise<boolean> {
  // Plans on a public repository need no token.
  if (!await api.login.find(signal)) return false;
  return await api.poll(
    `/repos/${path}/rules/branches/${encodeURIComponent("radial/impl-0")}?per_page=100`,
    (rules: { type: string }[]) => rules.some(({ type }) => type === "required_signatures"),
    signal,
  ).catch((error) => {
    // Not every plan or server has rulesets.
    if (error instanceof ApiError || error instanceof UnavailableError) return false;
    throw error;
  });
}
