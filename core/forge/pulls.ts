// Gitea's pull requests and GitLab's merge requests, in one shape.
import type { PullView } from "../fold/views.ts";
import type { HostedKind, HostedRepository } from "./hosted.ts";

export interface Pull {
  number: number;
  state: PullView["state"];
  title: string;
  /** Absent if it comes from a fork. */
  branch?: string;
  /** Trust it only while the pull is open: Gitea goes on following the branch. */
  commit: string;
  base: string;
  /** Whether it is free of conflicts. Absent while the forge does not say. */
  mergeable?: boolean;
  /** The base's head, once it is merged. */
  landed: string;
}

interface GiteaPull {
  number: number;
  state: "open" | "closed";
  title: string;
  draft: boolean;
  merged: boolean;
  mergeable: boolean;
  merge_commit_sha: string | null;
  /** `ref` stops being the branch's name when the branch is deleted. */
  head: { label: string; sha: string; repo_id: number };
  base: { ref: string; repo_id: number };
}

interface MergeRequest {
  iid: number;
  state: "opened" | "locked" | "closed" | "merged";
  title: string;
  sha: string;
  source_branch: string;
  target_branch: string;
  source_project_id: number;
  target_project_id: number;
  has_conflicts: boolean;
  detailed_merge_status: string;
  merge_commit_sha: string | null;
  squash_commit_sha: string | null;
}

export type PullReply = GiteaPull | MergeRequest;

const NAMES: Record<HostedKind, { page: string; route: string }> = {
  gitea: { page: "/pulls/", route: "/pulls" },
  gitlab: { page: "/-/merge_requests/", route: "/merge_requests" },
};
const UNSETTLED = ["unchecked", "checking", "preparing", "approvals_syncing"];

export function pullUrl({ kind, web }: HostedRepository, number: number): string {
  return web + NAMES[kind].page + number;
}

/** The kind of forge whose pulls have such a URL. */
export function kindOfPull(url: string): HostedKind | undefined {
  const page = url.replace(/\d+$/, "");
  return (["gitea", "gitlab"] as const).find((kind) => page.endsWith(NAMES[kind].page));
}

/** The number in the URL of one of this repository's pulls, and nothing for any other URL. */
export function pullNumber(repository: HostedRepository, url = ""): number | undefined {
  const number = Number(/\/([1-9]\d{0,9})$/.exec(url)?.[1]);
  return number && pullUrl(repository, number).toLowerCase() === url.toLowerCase()
    ? number
    : undefined;
}

export function pullRoute({ kind, route }: HostedRepository, number?: number): string {
  return route + NAMES[kind].route + (number ? `/${number}` : "");
}

export async function readPull(
  repository: HostedRepository,
  number: number,
  signal: AbortSignal,
): Promise<Pull> {
  return pullOf(await repository.api.json({ path: pullRoute(repository, number), signal }));
}

export function pullOf(reply: PullReply): Pull {
  if ("iid" in reply) {
    const { state, sha } = reply;
    return {
      number: reply.iid,
      state: state === "opened" || state === "locked" ? "open" : state,
      title: reply.title,
      branch: reply.source_project_id === reply.target_project_id ? reply.source_branch : undefined,
      commit: sha,
      base: reply.target_branch,
      mergeable: UNSETTLED.includes(reply.detailed_merge_status) ? undefined : !reply.has_conflicts,
      landed: reply.merge_commit_sha ?? reply.squash_commit_sha ?? sha,
    };
  }
  const { number, title, head, base } = reply;
  return {
    number,
    state: reply.merged ? "merged" : reply.state,
    title,
    branch: head.repo_id === base.repo_id ? head.label : undefined,
    commit: head.sha,
    base: base.ref,
    // Gitea says no alike for a conflict, for a draft and while it is still looking.
    mergeable: reply.mergeable || reply.draft || undefined,
    landed: reply.merge_commit_sha ?? head.sha,
  };
}
