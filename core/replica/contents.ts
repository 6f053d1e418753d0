import { mapByUri } from "../fold/folding.ts";
import { artifactsOf } from "../fold/units.ts";
import type * as views from "../fold/views.ts";

/** What is filed under one goal or project, by URI. Units are by their key. */
export interface Contents {
  requests: Map<string, views.RequestView>;
  artifacts: Map<string, views.ArtifactView>;
  units: Map<string, views.UnitView>;
  reviews: Map<string, views.ReviewView>;
}

const made = new WeakMap<views.TargetView, Contents>();

/** Made once for each fold of a target, so that looking up all of its records stays linear. */
export function contentsOf(target: views.TargetView | undefined): Contents | undefined {
  if (!target) return undefined;
  if (!made.has(target)) {
    const artifacts = artifactsOf(target.units);
    made.set(target, {
      requests: mapByUri(target.requests),
      artifacts: mapByUri(artifacts),
      units: new Map(target.units.map((unit) => [unit.key, unit])),
      reviews: mapByUri(artifacts.flatMap(({ reviews }) => reviews)),
    });
  }
  return made.get(target);
}
