import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { RadialError } from "../errors.ts";
import type { ArtifactView } from "../fold/views.ts";
import { formatRef } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { readResult } from "./resolve.ts";

const DIFF_TIMEOUT_MS = 5000;

export interface ArtifactDiff {
  from: string;
  to: string;
  /** A unified diff of the bodies. Empty if they are equal. */
  patch: string;
}

/** Compares two versions, or one with the version before it. */
export function diffArtifacts(index: SpaceIndex, first: string, second?: string): ArtifactDiff {
  const newer = readResult(index, second ?? first);
  const older = second === undefined ? previous(index, newer) : readResult(index, first);
  const [before, after] = [older, newer].map(({ body }) => body.replace(/\n?$/, "\n"));
  const patch = before === after ? "" : createTwoFilesPatch(
    label(older),
    label(newer),
    before,
    after,
    undefined,
    undefined,
    { timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY },
  );
  if (patch !== undefined) return { from: formatRef(older), to: formatRef(newer), patch };
  throw new RadialError(
    "the two versions differ too much to compare here; save each with `radial artifact show --raw`",
  );
}

function previous(index: SpaceIndex, artifact: ArtifactView): ArtifactView {
  const before = index.unit(artifact.uri)?.versions[artifact.version - 2];
  if (before) return before;
  throw new RadialError(
    `${artifact.id} is a first version; name a second artifact to compare with`,
  );
}

function label({ id, type, version }: ArtifactView): string {
  return `${type}-v${version}-${id}`;
}
