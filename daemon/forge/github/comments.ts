import { ApiError } from "../../../core/forge/api.ts";
import type { PullComment } from "../forge.ts";
import type { GitHubRepository } from "./pulls.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 10;
/** Whoever has write access has one of these, though not all who have one do. */
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];

/** What a line comment, a review and a conversation comment have between them. */
interface Said {
  user: { login: string; type: string } | null;
  author_association: string;
  body?: string | null;
  created_at?: string;
  submitted_at?: string;
  path?: string;
  line?: number | null;
  original_line?: number | null;
  diff_hunk?: string;
}

export async function pullComments(
  { api, path }: GitHubRepository,
  number: number,
  signal: AbortSignal,
): Promise<PullComment[]> {
  const said: Said[] = [];
  for (const list of ["pulls/#/reviews", "pulls/#/comments", "issues/#/comments"]) {
    const url = `/repos/${path}/${list.replace("#", `${number}`)}?per_page=${PAGE_SIZE}`;
    for (let page = 1; page <= MAX_PAGES; page++) {
      const items = await api.json<Said[]>({ path: `${url}&page=${page}`, signal });
      said.push(...items);
      if (items.length < PAGE_SIZE) break;
    }
  }

  const canWrite = async ({ user, author_association }: Said): Promise<boolean> => {
    const asked = `/repos/${path}/collaborators/${encodeURIComponent(user!.login)}/permission`;
    try {
      const { permission } = await api.json<{ permission: string }>({ path: asked, signal });
      return permission === "admin" || permission === "write";
    } catch (error) {
      // A stranger is no reason to fail, and an insider's words must not go missing unremarked.
      if (error instanceof ApiError && !INSIDERS.includes(author_association)) return false;
      throw error;
    }
  };
  const writers = new Map<string, boolean>();
  const comments: PullComment[] = [];
  for (const each of said) {
    // A review that is still a draft has no time.
    const { user, body, submitted_at: createdAt = each.created_at } = each;
    if (!body?.trim() || !createdAt || user?.type !== "User") continue;
    if (!writers.has(user.login)) writers.set(user.login, await canWrite(each));
    if (!writers.get(user.login)) continue;
    const line = each.line ?? each.original_line ?? undefined;
    comments.push({
      author: user.login,
      createdAt,
      body,
      path: each.path,
      line,
      code: each.diff_hunk,
    });
  }
  return comments;
}
