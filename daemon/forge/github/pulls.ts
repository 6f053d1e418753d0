import { RadialError } from "../../../core/errors.ts";
import type { ForgeApi } from "../../../core/forge/api.ts";
import { refuseBotCommands } from "../bot-commands.ts";
import type { Delivery, PullEdit, PullState } from "../forge.ts";
import { type CodeRole, pullBody, pullFooter, pullTitle } from "../pull-text.ts";

/** In every body that the daemon has written or added to. */
const ARTIFACT_LABEL = "Radial artifact: ";

/** One repository on one host. */
export interface GitHubRepository {
  api: ForgeApi;
  /** `owner/name`. */
  path: string;
  /** Its page, with no trailing slash. */
  web: string;
}

/** The fields that Radial reads of GitHub's pull request. */
export interface Pull {
  number: number;
  html_url: string;
  state: "open" | "closed";
  merged_at: string | null;
  body: string | null;
  head: { ref: string; sha: string; repo: { full_name: string } | null };
  base: { ref: string };
}

/** Owners and names ignore case. */
export function sameName(a: string | undefined, b: string): boolean {
  return a?.toLowerCase() === b.toLowerCase();
}

/** The number in a canonical pull request URL of this repository, and nothing for any other. */
export function pullNumber({ web }: GitHubRepository, url: string): number | undefined {
  const [, page, number] = /^(.*)\/pull\/([1-9]\d{0,9})$/.exec(url) ?? [];
  return sameName(page, web) ? Number(number) : undefined;
}

export function comesFrom(pull: Pull, { path }: GitHubRepository, branch: string): boolean {
  return pull.head.ref === branch && sameName(pull.head.repo?.full_name, path);
}

export interface PullClaim extends Delivery {
  branch: string;
  base: string;
  commit: string;
  role: CodeRole;
  holds(): boolean;
}

/**
 * Opens the branch's pull request, or rewords it for a new version. Text that the turn wrote with
 * `gh`, or that a person opened it with, is kept, and only gets the footer. Safe to repeat.
 */
export async function submitPull(
  repository: GitHubRepository,
  claim: PullClaim,
  signal: AbortSignal,
): Promise<string> {
  const { pr: url, branch, base, commit, role } = claim;
  const { api, path, web } = repository;
  const number = url ? pullNumber(repository, url) : undefined;
  if (url && number === undefined) {
    throw new RadialError(
      `--pr must look like ${web}/pull/1; leave it out, and Radial finds it`,
    );
  }
  const head = encodeURIComponent(`${path.split("/")[0]}:${branch}`);
  const listing = `/repos/${path}/pulls?state=all&per_page=100&head=${head}`;
  const pulls = (await api.json<Pull[]>({ path: listing, signal }))
    .filter((pull) => comesFrom(pull, repository, branch));
  // Someone may merge it between the push and this call.
  const current = pulls.filter((pull) =>
    pull.state === "open" || (pull.merged_at !== null && pull.head.sha === commit)
  );
  const pull = current.find((pull) => pull.number === (number ?? pull.number));
  if (url && pull === undefined) {
    const remedy = current.length > 0 ? `pass --pr ${current[0].html_url}` : "leave out --pr";
    throw new RadialError(`${url} is not an open pull request from ${branch}; ${remedy}`);
  }
  const text = pull?.body ?? "";
  if (pull && pullFooter(role).every((line) => text.includes(line))) return pull.html_url;
  const kept = pull && (url || !text.includes(ARTIFACT_LABEL));
  if (!kept) refuseBotCommands(claim);
  if (!claim.holds()) throw new RadialError("this turn no longer holds its request; stop");
  const words = kept
    ? { body: pullBody(text, role) }
    : { title: pullTitle(claim.title), body: pullBody(claim.body, role) };
  const call = pull
    ? { method: "PATCH", path: `/repos/${path}/pulls/${pull.number}`, body: words }
    : { method: "POST", path: `/repos/${path}/pulls`, body: { ...words, head: branch, base } };
  return (await api.json<Pull>({ ...call, signal })).html_url;
}

export async function editPull(
  repository: GitHubRepository,
  { number, branch }: { number: number; branch: string },
  edit: PullEdit,
  signal: AbortSignal,
): Promise<PullState | undefined> {
  const { api } = repository;
  const path = `/repos/${repository.path}/pulls/${number}`;
  const pull = await api.json<Pull>({ path, signal });
  if (!comesFrom(pull, repository, branch)) return undefined;
  if (pull.state !== "open") return pull.merged_at ? "merged" : "closed";
  if ("base" in edit) {
    const body = { base: edit.base };
    if (pull.base.ref !== edit.base) await api.json({ method: "PATCH", path, body, signal });
    return "open";
  }
  await api.json({ method: "PATCH", path, body: { state: "closed" }, signal });
  const comments = `/repos/${repository.path}/issues/${number}/comments`;
  await api.json({ method: "POST", path: comments, body: { body: edit.reason }, signal });
  return "closed";
}
