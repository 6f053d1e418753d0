// Checks the places that a person's comments point at, against whatever this machine can read.
import { filesOf, type FileSource, located, numbered } from "../change/places.ts";
import { openChange } from "../change/read.ts";
import { whyNoChange } from "../change/wording.ts";
import type { ArtifactView } from "../fold/views.ts";
import type { Place } from "../records/types.ts";
import type { Context } from "./operation.ts";

export async function locateAll<P extends Place>(
  context: Context,
  artifact: ArtifactView,
  places: P[],
): Promise<P[]> {
  const { index, isPrivate, localFile } = context;
  const published = artifact.commit !== undefined && !whyNoChange(artifact);
  const { gitUrl } = index.project(artifact.project)!;
  const inDiff: FileSource = async (path, side) =>
    published ? await filesOf(await openChange(context, artifact))(path, side) : undefined;
  const inClone: FileSource = async (path, side) => {
    const commit = side === "after" ? artifact.commit ?? artifact.baseCommit : artifact.baseCommit;
    if (commit === undefined && artifact.commit !== undefined) return undefined;
    const text = await localFile?.(gitUrl, commit, path);
    return typeof text === "string" ? numbered(text) : text;
  };
  const found: P[] = [];
  for (const place of places) {
    // The operator's consent covers the files that were changed, and no others in someone's clone.
    let quotable = isPrivate;
    const source: FileSource = async (path, side) => {
      const lines = await inDiff(path, side);
      quotable ||= lines !== undefined;
      return lines ?? await inClone(path, side);
    };
    const { code, ...bare } = await located(artifact, place, {
      source,
      quotable: true,
      strict: published,
    });
    found.push((quotable || bare.path === undefined ? { ...bare, code } : bare) as P);
  }
  return found;
}
