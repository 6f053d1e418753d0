import type { ArtifactSummary, TypeView } from "../fold/views.ts";

/**
 * What a request that names no inputs is based on, given its goal's latest versions. A turn sees
 * only its pinned inputs, so a plan that was approved for it would otherwise go unread.
 */
export function defaultInputs(
  type: TypeView | undefined,
  after: string | string[] | undefined,
  heads: ArtifactSummary[],
): ArtifactSummary[] {
  if (!type?.producesCode || after?.length) return [];
  return heads.filter((head) => head.type === "plan" && head.approval === "approved")
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt) || (a.uri < b.uri ? 1 : -1))
    .slice(0, 1);
}
