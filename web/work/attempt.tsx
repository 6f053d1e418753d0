import type { VNode } from "preact";
import { Ban, Trophy } from "lucide-preact";
import type { Attempt } from "../../core/fold/views.ts";
import { href } from "../server.ts";
import { Badge, type Status } from "../ui/status.tsx";

export const OUTCOMES: Record<NonNullable<Attempt["outcome"]>, Status> = {
  picked: ["Picked", "green", Trophy],
  lost: ["Not picked", "grey", Ban],
};

/** Says that a request or a version has rivals, and leads to them. */
export function AttemptLink(
  { of: { id, attempt } }: { of: { id: string; attempt?: Attempt } },
): VNode | null {
  if (!attempt) return null;
  const { number, of, outcome } = attempt;
  return (
    <div class="meta">
      <b>Attempt {number} of {of}</b>
      {outcome && <Badge of={OUTCOMES[outcome]} />}
      <a class={`button ${outcome ? "quiet" : ""}`} href={href(`/attempts/${id}`)}>
        {outcome ? "Compare" : "Compare and pick"}
      </a>
    </div>
  );
}
