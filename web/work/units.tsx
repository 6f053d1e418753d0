import type { VNode } from "preact";
import type { RequestRow, UnitRow } from "../../core/operations/pages/rows.ts";
import { plural } from "../../core/text/plural.ts";
import { useQuery } from "../query.ts";
import { Some } from "../ui/layout.tsx";
import { RequestCard } from "./request.tsx";
import { UnitCard } from "./unit.tsx";

interface WorkProps {
  units: UnitRow[];
  requests: RequestRow[];
  expanded(unit: UnitRow): boolean;
  tag?(unit: UnitRow): string;
}

export function holdsArtifact({ versions, duplicates }: UnitRow, id: string | undefined): boolean {
  return [...versions, ...duplicates].some((artifact) => artifact.id === id);
}

/** What has been asked for and is still to come, and then what has been delivered. */
export function Work({ units, requests, expanded, tag }: WorkProps): VNode {
  const wanted = useQuery().get("artifact");
  const linked = units.findIndex((unit) => holdsArtifact(unit, wanted));
  const retracted = requests.filter(({ state }) => state === "retracted");
  const card = (request: RequestRow): VNode => <RequestCard key={request.uri} request={request} />;
  return (
    <>
      <Some of={requests.filter(({ state }) => state !== "retracted")}>{card}</Some>
      <Some of={units} atLeast={linked + 1}>
        {(unit) => (
          <UnitCard
            key={unit.key}
            unit={unit}
            expanded={linked < 0 && expanded(unit)}
            tag={tag?.(unit)}
          />
        )}
      </Some>
      {retracted.length > 0 && (
        <details>
          <summary class="muted">{plural(retracted.length, "retracted request")}</summary>
          <div class="stack retracted">
            <Some of={retracted.toReversed()}>{card}</Some>
          </div>
        </details>
      )}
    </>
  );
}
