import { isLeftOver } from "./attempts.ts";
import type { SpaceRules } from "./folding.ts";
import { isFinished } from "./standing.ts";
import type { ArtifactSummary } from "./views.ts";

/** What a daemon may owe the head of a unit. */
export type Need = "review" | "ask" | "restack" | "checks" | "change" | "observation";

export function needsOf(rules: SpaceRules, head: ArtifactSummary): Need[] {
  if (isFinished(head)) {
    const late: Need[] = head.commit && head.baseCommit && !head.diffstat ? ["change"] : [];
    return isLeftOver(head) ? [...late, "observation"] : late;
  }
  const project = rules.projects.get(head.project)!;
  const at = Date.parse(head.createdAt);
  const needs: Need[] = [];
  // A removal drops reviews, and switching auto-review on is not a request to review the past.
  if (
    !head.reviewAsked && !head.unchanged && project.autoReview.includes(head.type) &&
    at >= Date.parse(project.autoReviewSince[head.type]) &&
    rules.removals.every((removal) => at > removal.at)
  ) needs.push("review");
  if (head.due) needs.push("ask");
  if (head.stack?.state === "behind") needs.push("restack");
  if (head.checksPending) needs.push("checks");
  if (head.commit && (!head.diffstat || head.diffstat.withheld)) needs.push("change");
  if (head.commit && head.branch) needs.push("observation");
  return needs;
}
