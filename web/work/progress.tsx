import type { VNode } from "preact";
import { describeEffort } from "../../core/claims/progress.ts";
import type { ClaimView } from "../../core/fold/views.ts";
import { age } from "../format.ts";

/** What a running turn's claim says of it, whoever operates the agent. */
export function TurnProgress({ claim }: { claim: ClaimView }): VNode {
  const { progress, createdAt, renewedAt = createdAt } = claim;
  const facts = [`Started ${age(createdAt)}`, describeEffort(claim)].filter(Boolean);
  return (
    <>
      <span class="muted clip">{facts.join(" · ")}</span>
      {progress?.note && (
        <span class="row tight clip" title={progress.note}>
          <bdi class="clip">{progress.note}</bdi>
          <span class="muted">({age(renewedAt)})</span>
        </span>
      )}
    </>
  );
}
