import { CHANGE_MEDIA_TYPE, type ChangedFile, type Part } from "../change/format.ts";
import { packPart } from "../change/parts.ts";
import { isTestFile } from "../change/tests.ts";
import type { ArtifactView } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import type { BlobRef, Records, Ref } from "../records/types.ts";
import { pin } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { clip } from "../text/terminal.ts";
import { findArtifact } from "./lookup.ts";
import { type ActionContext, indexOf, now, placement, requireAgent, writeOne } from "./write.ts";

/** The record lists these, so that a summary needs no blob. */
export const MAX_FILES_IN_RECORD = 50;
const MAX_PATH_LENGTH = 300;

export interface ChangeInput {
  artifact: Locator;
  files: ChangedFile[];
  parts: Part[];
  /** Record the totals, and no path or line. */
  withheld: boolean;
}

export async function recordChange(context: ActionContext, input: ChangeInput): Promise<Ref> {
  const { bus, actor, signal } = context;
  const index = indexOf(context);
  requireAgent(index, actor, "publish a diff");
  const artifact = findArtifact(index, input.artifact);
  const { files, withheld } = input;
  const parts: BlobRef[] = [];
  for (const part of withheld ? [] : input.parts) {
    parts.push(await bus.putBlob(actor, await packPart(part), CHANGE_MEDIA_TYPE, signal));
  }
  return await writeOne(context, "change", {
    ...placement(index, artifact.target),
    artifact: pin(artifact),
    commit: artifact.commit!,
    count: files.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    files: files.slice(0, withheld ? 0 : MAX_FILES_IN_RECORD).map((file) => {
      const { path, status, additions, deletions } = file;
      return { path: clip(path, MAX_PATH_LENGTH), status, additions, deletions };
    }),
    parts,
    round: roundOf(index, artifact, input),
    withheld: withheld || undefined,
    createdAt: now(artifact.change?.createdAt),
  }, { rkey: derivedKey(artifact.uri, artifact.cid), mode: "put" });
}

function roundOf(
  index: SpaceIndex,
  { prev, project }: ArtifactView,
  { parts, withheld }: ChangeInput,
): Records["change"]["round"] {
  const round = prev && parts[0]?.comparisons?.find(({ since }) => since === prev.uri);
  if (!round) return undefined;
  const { checks } = index.project(project)!;
  const tests = round.files.flatMap(({ path, from = path }) =>
    [path, from].find((name) => isTestFile(name, checks)) ?? []
  );
  return {
    count: round.files.length + round.unlisted,
    testCount: tests.length,
    tests: tests.slice(0, withheld ? 0 : MAX_FILES_IN_RECORD).map((it) =>
      clip(it, MAX_PATH_LENGTH)
    ),
  };
}
