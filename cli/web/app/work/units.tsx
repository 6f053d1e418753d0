import type { VNode } from "preact";
import type { RequestRow, UnitRow } from "../../api/rows.ts";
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
  const linked = useQuery().get("artifact");
  return (
    <>
      <Some of={requests}>{(request) => <RequestCard key={request.uri} request={request} />}</Some>
      <Some of={units} atLeast={units.findIndex((unit) => holdsArtifact(unit, linked)) + 1}>
        {(unit) => (
          <UnitCard key={unit.key} unit={unit} expanded={expanded(unit)} tag={tag?.(unit)} />
        )}
      </Some>
    </>
  );
}
