// Reads for the page on which one version is reviewed.
import { type ChangedFile, type Content, contentKey } from "../../change/format.ts";
import { filesOf, followed, type Lines, numbered, survivors } from "../../change/places.ts";
import { openChange } from "../../change/read.ts";
import { whyNoChange } from "../../change/wording.ts";
import { commentsOn, type CommentView } from "../../fold/comments.ts";
import { isUnsettled } from "../../fold/rules.ts";
import type { ArtifactView } from "../../fold/views.ts";
import { shortId } from "../../records/id.ts";
import type { Place } from "../../records/types.ts";
import { checksDelayOf } from "../delay.ts";
import { type Context, page } from "../operation.ts";
import { ifGiven, readArtifact } from "../resolve.ts";
import { displayName, unitRow } from "./rows.ts";

const FILES_SENT_WITH_LIST = 3;

export interface PlacedComment extends CommentView {
  /** Where it is in the version shown. Absent if its lines have changed since. */
  now?: Place;
}

export const review = page(({ text }) => ({ artifact: text }), ({ index, viewer }, input) => {
  const artifact = readArtifact(index, input.artifact);
  const unit = index.unit(artifact.uri)!;
  const { goal, project, requests } = index.target(artifact.target)!;
  const mine = unit.versions.slice(0, artifact.version - 1)
    .findLast(({ reviews }) => reviews.some(({ author }) => author === viewer()));
  return {
    artifact,
    unit: unitRow(unit),
    parent: goal
      ? { title: goal.title, path: `/goals/${goal.id}` }
      : { title: index.project(project)!.name, path: `/projects/${shortId(project)}` },
    /** The id of the last earlier version on which the reader gave a verdict. */
    lastReviewed: mine?.id,
    beingRevised: requests.some((request) => request.unit === unit.key && isUnsettled(request)),
  };
});

export const checksDelay = page(({ text }) => ({ artifact: text }), (context, input) => {
  const { index } = context;
  const nameOf = (did: string): string => displayName(context, did);
  return checksDelayOf({ index, nameOf }, readArtifact(index, input.artifact)) ?? null;
});

function open(
  context: Context,
  { artifact, from }: { artifact: string; from?: string },
): ReturnType<typeof openChange> {
  const since = ifGiven(from, (name) => readArtifact(context.index, name));
  return openChange(context, readArtifact(context.index, artifact), since);
}

export const changedFiles = page(
  ({ text, optional }) => ({ artifact: text, from: optional }),
  async (context, input) => {
    const { files, unlisted, contentOf } = await open(context, input);
    const first: Record<string, Content | undefined> = {};
    for (const file of files.slice(0, FILES_SENT_WITH_LIST)) {
      if (file.part === 0) first[contentKey(file)] = await contentOf(file);
    }
    return { files, unlisted, first };
  },
);

export const changedFile = page(
  ({ text, optional }) => ({ artifact: text, from: optional, path: text }),
  async (context, input) => {
    const { files, contentOf } = await open(context, input);
    const file = files.find(({ path }) => path === input.path);
    return file && await contentOf(file) || null;
  },
);

export const placedComments = page(
  ({ text }) => ({ artifact: text }),
  async (context, input): Promise<PlacedComment[]> => {
    const { index } = context;
    const shown = readArtifact(index, input.artifact);
    const { messages } = index.target(shown.target)!;
    const moves = new Map<string, Promise<Move | undefined>>();
    const placed: PlacedComment[] = [];
    for (const comment of commentsOn(index.unit(shown.uri)!, messages, shown.version)) {
      const { artifact, path, line, endLine, side } = comment;
      const place = { path, line, endLine, side };
      if (artifact === shown.uri || (path ?? line) === undefined) {
        placed.push({ ...comment, now: place });
        continue;
      }
      const key = JSON.stringify([artifact, path, side]);
      if (!moves.has(key)) moves.set(key, moveOf(context, index.artifact(artifact)!, shown, place));
      const move = await moves.get(key);
      const now = move && (move.lines ? followed(place, move.lines) : place);
      placed.push({ ...comment, now: now && { ...now, path: move!.path } });
    }
    return placed;
  },
);

/** What became of a file between two versions. Without `lines`, it is as it was. */
interface Move {
  path?: string;
  lines?: Map<number, number>;
}

async function moveOf(
  context: Context,
  older: ArtifactView,
  newer: ArtifactView,
  { path, side = "after" }: Place,
): Promise<Move | undefined> {
  if (path === undefined) return { lines: survivors(numbered(older.body), numbered(newer.body)) };
  // With no code to compare, nothing says that the lines have changed.
  if (whyNoChange(older) || whyNoChange(newer)) return { path };
  const [was, is] = [await openChange(context, older), await openChange(context, newer)];
  const between = await openChange(context, newer, older).catch(() => undefined);
  const touched = between?.files.find((file: ChangedFile) => (file.from ?? file.path) === path);
  const now = touched?.path ?? path;
  const lines = async (change: typeof was, at: string): Promise<Lines | undefined> =>
    await filesOf(change)(at, side) ?? undefined;
  const [before, after] = [await lines(was, path), await lines(is, now)];
  if (before && after) return { path: now, lines: survivors(before, after) };
  return before || after || touched ? undefined : { path };
}
