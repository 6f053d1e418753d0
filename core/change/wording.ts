// What every front end says of a change. Nothing here loads a library.
import { mayGetDiff } from "../fold/standing.ts";
import type { ArtifactSummary, Diffstat } from "../fold/views.ts";
import type { Place } from "../records/types.ts";
import { plural } from "../text/plural.ts";

const SHORT_COMMIT = 12;

export function howToGetAll(artifact: ArtifactSummary, since?: ArtifactSummary): string {
  const from = (since?.commit ?? artifact.baseCommit)?.slice(0, SHORT_COMMIT) ?? "BASE...";
  return `in a clone, run \`radial artifact checkout ${artifact.id}\` and \`git diff ${from}\``;
}

/** Why the code of a version cannot be read here, if it cannot. */
export function whyNoChange(artifact: ArtifactSummary): string | undefined {
  if (artifact.diffstat?.withheld) {
    return "the code is withheld, since this space is public and the repository is not. The " +
      `agent's operator can consent with \`radiald allow --publish\`; or ${howToGetAll(artifact)}`;
  }
  if (artifact.diffstat) return undefined;
  if (!mayGetDiff(artifact, Date.now())) {
    return `its diff was not published while it was open; ${howToGetAll(artifact)}`;
  }
  return "the diff is not published yet. A running daemon that can read the repository does that " +
    `within moments; or ${howToGetAll(artifact)}`;
}

export function describeDiffstat({ count, additions, deletions }: Diffstat): string {
  return `${plural(count, "file")}, +${additions} -${deletions}`;
}

/** Such as `src/app.ts:10-12`, or `line 4` of a document. */
export function describePlace({ path, line, endLine, side }: Place): string {
  if (line === undefined) return path ?? "";
  const lines = endLine === undefined ? `${line}` : `${line}-${endLine}`;
  const where = path === undefined ? `${endLine ? "lines" : "line"} ${lines}` : `${path}:${lines}`;
  return side === "before" ? `${where} (before the change)` : where;
}
