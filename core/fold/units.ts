// A unit is the chain of versions of one piece of work. Each version names the one before as `prev`,
// but the chain may fork: if Ann and Ben both revise plan A, their B and C both follow it. A unit is
// therefore ordered by time, not by links alone: A is v1, B and C are v2 and v3, and C is the head.
// If B is dated before A, it counts as 1 ms after A. A second answer to A's own request is a
// duplicate, which is shown beside v1 and is no version.
import { byCodeUnit } from "./order.ts";
import { type Folding, mapByUri, pinned } from "./folding.ts";
import type { ArtifactView, UnitView } from "./views.ts";

/** A living type has one unit in each project. */
export function livingUnit(target: string, type: string): string {
  return `${target}#${type}`;
}

/** Groups artifacts into units through `prev`, and sets each one's unit, version and head. */
export function foldUnits({ rules, placed }: Folding, artifacts: ArtifactView[]): UnitView[] {
  const byUri = mapByUri(artifacts);
  const counted = new Map(artifacts.filter((a) => !a.duplicate).map((a) => [a.request.uri, a]));
  const followers = Map.groupBy(counted.values(), (artifact) => {
    const prev = pinned(byUri, artifact.prev);
    const follows = prev?.type === artifact.type &&
      rules.types.get(artifact.type)!.lifecycle !== "append-only";
    // Following a duplicate is following the version that counts in its place.
    return follows ? counted.get(prev.request.uri) : undefined;
  });

  // A version sorts after the one it follows, whatever its author's clock said.
  const times = new Map<ArtifactView, number>();
  for (const root of [...followers.get(undefined) ?? [], ...counted.values()]) {
    if (times.has(root)) continue;
    const living = rules.types.get(root.type)!.lifecycle === "living";
    const key = living ? livingUnit(placed.target, root.type) : root.request.uri;
    const pending: [ArtifactView, number][] = [[root, -Infinity]];
    for (const [artifact, floor] of pending) {
      if (times.has(artifact)) continue;
      const at = Math.max(Date.parse(artifact.createdAt), floor + 1);
      times.set(artifact, at);
      artifact.unit = key;
      for (const next of followers.get(artifact) ?? []) pending.push([next, at]);
    }
  }

  const ordered = [...counted.values()]
    .sort((a, b) => times.get(a)! - times.get(b)! || byCodeUnit(a.uri, b.uri));
  const units = new Map<string, UnitView>();
  for (const [key, versions] of Map.groupBy(ordered, (artifact) => artifact.unit)) {
    versions.forEach((artifact, at) => artifact.version = at + 1);
    versions.at(-1)!.head = true;
    units.set(key, { key, type: versions[0].type, versions, duplicates: [] });
  }
  for (const artifact of artifacts.filter(({ duplicate }) => duplicate)) {
    const { unit, version } = counted.get(artifact.request.uri)!;
    units.get(unit)!.duplicates.push(Object.assign(artifact, { unit, version }));
  }
  return [...units.values()];
}

export function headOf(unit: UnitView): ArtifactView {
  return unit.versions.at(-1)!;
}

/** Every artifact of the units, duplicates included. */
export function artifactsOf(units: UnitView[]): ArtifactView[] {
  return units.flatMap((unit) => [...unit.versions, ...unit.duplicates]);
}
