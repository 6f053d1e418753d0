import { type ChangedFile, MAX_FILE_BYTES } from "../change/format.ts";
import { forPatch, gitHeader, patchPage } from "../change/patch.ts";
import { DOCUMENT, openChange } from "../change/read.ts";
import { howToGetAll } from "../change/wording.ts";
import { RadialError, UsageError } from "../errors.ts";
import type { ArtifactView } from "../fold/views.ts";
import { formatRef } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { plural } from "../text/plural.ts";
import type { Context } from "./operation.ts";
import { readResult } from "./resolve.ts";

/** About 12,000 tokens, which an assistant's tool may return whole. */
const PAGE_LENGTH = 40_000;
const FILE_ENTRY_LENGTH = 150;

export interface DiffQuery {
  artifact: string;
  newer?: string;
  stat?: boolean;
  path?: string[];
  page?: number;
  pageLength?: number;
}

export type FileStat = Pick<
  ChangedFile,
  "path" | "from" | "status" | "additions" | "deletions" | "binary" | "generated"
>;

export interface ArtifactDiff {
  /** A version's ref, or the base's commit. */
  from?: string;
  to: string;
  /** A unified diff. Empty if nothing differs, or under `stat`. */
  patch: string;
  /** Under `stat`. */
  files?: FileStat[];
  page: number;
  pages: number;
  /** What is left out, and how to get it. */
  omitted?: string;
}

/** Code is compared with its base, a document with the version before it, or either with `newer`. */
export async function diffArtifacts(context: Context, query: DiffQuery): Promise<ArtifactDiff> {
  const { index } = context;
  const { stat, path: paths = [], page = 1, pageLength = PAGE_LENGTH } = query;
  const newer = readResult(index, query.newer ?? query.artifact);
  const older = query.newer !== undefined
    ? readResult(index, query.artifact)
    : newer.commit === undefined
    ? previous(index, newer)
    : undefined;
  const change = await openChange(context, newer, older);
  const files = change.files.filter((file) =>
    file.path === DOCUMENT ? file.length > 0 : paths.length === 0 || paths.some(within(file))
  );
  if (paths.length > 0 && files.length === 0) {
    throw new RadialError(`no changed file is at ${paths.join(" or ")}; --stat lists them`);
  }
  const header = (file: ChangedFile): string =>
    file.path === DOCUMENT ? `--- ${label(older!)}\n+++ ${label(newer)}\n` : gitHeader(file);
  const shown = stat
    ? statPage(files, page, Math.ceil(pageLength / FILE_ENTRY_LENGTH))
    : await patchPage({ ...change, files: files.map(forPatch) }, header, { page, pageLength });
  if (page > shown.pages) throw new UsageError(`the diff has ${plural(shown.pages, "page")}`);

  const lacking = stat ? 0 : files.filter(({ part }) => part === undefined).length;
  const gaps = [
    lacking > 0 &&
    `the lines of ${plural(lacking, "file")} (over ${
      MAX_FILE_BYTES / 1e6
    } MB each, or past the total)`,
    change.unlisted > 0 && `${plural(change.unlisted, "more file")}`,
  ].filter(Boolean).join(" and ");
  const lossy = stat ? 0 : files.filter((file) => file.lossy).length;
  const omissions = [
    gaps && `Left out for size: ${gaps}.`,
    lossy > 0 && `Given as binary, for text that is not UTF-8: ${plural(lossy, "file")}.`,
  ].filter(Boolean).join(" ");
  return {
    from: older ? formatRef(older) : newer.baseCommit,
    to: formatRef(newer),
    page,
    ...shown,
    omitted: omissions ? `${omissions} For all of it, ${howToGetAll(newer, older)}.` : undefined,
  };
}

function within({ path, from = path }: ChangedFile): (wanted: string) => boolean {
  return (wanted) => {
    const prefix = `${wanted.trim().replace(/^\.\/|\/+$/g, "")}/`;
    return [path, from].some((name) => `${name}/`.startsWith(prefix));
  };
}

function statPage(
  all: ChangedFile[],
  page: number,
  size: number,
): Pick<ArtifactDiff, "patch" | "files" | "pages"> {
  const files = all.slice((page - 1) * size, page * size).map((file) => {
    const { path, from, status, additions, deletions, binary, generated } = file;
    return { path, from, status, additions, deletions, binary, generated };
  });
  return { patch: "", files, pages: Math.max(1, Math.ceil(all.length / size)) };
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
