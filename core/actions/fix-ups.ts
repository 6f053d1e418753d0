import { RadialError, UsageError } from "../errors.ts";
import type { Records } from "../records/types.ts";
import type { SpaceIndex } from "../replica/index.ts";

/** The lexicon's bound. */
const MAX_FIX_UPS = 10;

type Allowance = Records["artifactRequest"]["allowance"];

export function checkFixUps(count: number | undefined): number | undefined {
  if (count === undefined || count <= MAX_FIX_UPS) return count;
  throw new UsageError(`${count} fix-ups are too many; allow at most ${MAX_FIX_UPS}`);
}

/**
 * What a request allows. The project's number is copied into it, so the person signs for each turn,
 * and a later edit of the project adds none to work that is under way.
 */
export function withFixUps(
  index: SpaceIndex,
  project: string,
  asked: { type: string; assignee?: string; fixUp?: number; allowance?: Allowance },
): Allowance {
  const { assignee, allowance, fixUp = allowance?.fixUps } = asked;
  const type = index.type(asked.type);
  const unfit = !type || type.lifecycle === "append-only"
    ? `the result of a request for ${asked.type} is never revised`
    : index.member(assignee ?? "")?.kind === "human" && "only an agent's work is fixed up";
  if (unfit && fixUp) throw new RadialError(`${unfit}; leave out --fix-up`);
  const { autoReview, fixUp: usual } = index.project(project)!;
  const judged = !unfit && (type!.producesCode || autoReview.includes(type!.name));
  const fixUps = (checkFixUps(fixUp) ?? (judged ? usual : undefined)) || undefined;
  return fixUps || allowance ? { ...allowance, fixUps } : undefined;
}
