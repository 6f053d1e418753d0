// What a version changed, whether it is code or a document, against its base or another version.
import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { RadialError } from "../errors.ts";
import type { ArtifactView } from "../fold/views.ts";
import type { Context } from "../operations/operation.ts";
import { type ChangedFile, type Content, contentKey, type Part } from "./format.ts";
import { splitLines } from "./rows.ts";
import { howToGetAll, whyNoChange } from "./wording.ts";

const CACHED_PARTS = 24;
const DIFF_TIMEOUT_MS = 5000;
/** A document is shown as one file with this path. */
export const DOCUMENT = "";

export type Reader = Pick<Context, "openBus" | "signal" | "offline" | "isPrivate">;

export interface OpenChange {
  files: ChangedFile[];
  unlisted: number;
  /** Nothing for a file that is past a size limit. */
  contentOf(file: ChangedFile): Promise<Content | undefined>;
}

/** By CID, so an entry is never out of date. */
const parts = new Map<string, Promise<Part>>();

function partOf(reader: Reader, { change }: ArtifactView, at: number): Promise<Part> {
  const cid = change!.parts[at]?.ref.$link;
  const fetched = async (): Promise<Part> => {
    if (cid === undefined) throw new RadialError("the published diff lacks one of its parts");
    if (reader.offline && !reader.isPrivate) {
      throw new RadialError("a diff is fetched from its publisher's PDS; leave out --offline");
    }
    const { unpackPart } = await import("./parts.ts");
    return await unpackPart(await (await reader.openBus()).getBlob(change!.author, cid));
  };
  const part = parts.get(cid) ?? fetched();
  parts.delete(cid);
  parts.set(cid, part);
  part.catch(() => parts.delete(cid));
  if (parts.size > CACHED_PARTS) parts.delete(parts.keys().next().value!);
  return part;
}

export async function openChange(
  reader: Reader,
  artifact: ArtifactView,
  since?: ArtifactView,
): Promise<OpenChange> {
  if (artifact.commit === undefined || since && since.commit === undefined) {
    return documentChange(artifact, since);
  }
  const missing = whyNoChange(artifact);
  if (missing) throw new RadialError(missing);
  const { comparisons = [] } = await partOf(reader, artifact, 0);
  const found = comparisons.find((each) => each.since === since?.uri);
  if (!found) {
    throw new RadialError(
      `${artifact.id} has no comparison with ${since?.id ?? "its base"}. Name the older of two ` +
        `nearby versions of one piece of work first, or ${howToGetAll(artifact, since)}`,
    );
  }
  return {
    ...found,
    contentOf: async (file) =>
      file.part === undefined
        ? undefined
        : (await partOf(reader, artifact, file.part)).contents[contentKey(file)],
  };
}

function documentChange(newer: ArtifactView, older: ArtifactView = newer): OpenChange {
  const [before, text] = [older, newer].map(({ body }) => body.replace(/\n?$/, "\n"));
  const options = { timeout: DIFF_TIMEOUT_MS, headerOptions: OMIT_HEADERS };
  const hunks = before === text ? "" : createTwoFilesPatch("", "", before, text, "", "", options);
  if (hunks === undefined) {
    throw new RadialError(
      "the two versions differ too much to compare here; save each with `radial artifact show --raw`",
    );
  }
  const count = (sign: string): number => splitLines(hunks).filter(([it]) => it === sign).length;
  const file: ChangedFile = {
    path: DOCUMENT,
    status: "modified",
    additions: count("+"),
    deletions: count("-"),
    before: older.cid,
    after: newer.cid,
    modes: ["100644", "100644"],
    part: 0,
    length: hunks.length,
  };
  return { files: [file], unlisted: 0, contentOf: () => Promise.resolve({ hunks, text }) };
}
