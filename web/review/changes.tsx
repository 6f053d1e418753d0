// The file tree, the toolbar and the files of the review page.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Columns2, History, PanelLeft, Rows2 } from "lucide-preact";
import { type ChangedFile, contentKey } from "../../core/change/format.ts";
import { howToGetAll } from "../../core/change/wording.ts";
import type { PlacedComment } from "../../core/operations/pages/review.ts";
import { plural } from "../../core/text/plural.ts";
import { type Reading, useRead } from "../live.ts";
import { useQuery } from "../query.ts";
import type { OutputOf } from "../server.ts";
import { Button } from "../ui/button.tsx";
import { Options } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Comment } from "./comment.tsx";
import { Counts, File } from "./file.tsx";
import { FileKeys, showFile } from "./keys.tsx";
import { useReviewing, useTicks } from "./state.ts";
import { Tree } from "./tree.tsx";

/** The files that fill a screen are drawn first, so a large change starts as soon as a small one. */
const SCREENFUL_OF_LINES = 50;

interface ChangesProps {
  page: OutputOf<"review">;
  change: Reading<OutputOf<"changedFiles">>;
  onSplit(split: boolean): void;
  /** What comes above the files. */
  children: ComponentChildren;
}

function fileOf({ now, path, line }: PlacedComment, document: boolean): string | undefined {
  return now?.path ?? path ?? (document && line !== undefined ? "" : undefined);
}

function firstScreen(files: ChangedFile[]): ChangedFile[] {
  let lines = 0;
  const last = files.findIndex(({ additions, deletions }) =>
    (lines += 1 + additions + deletions) >= SCREENFUL_OF_LINES
  );
  return last < 0 ? files : files.slice(0, last + 1);
}

export function Changes({ page, change: { data, error }, onSplit, children }: ChangesProps): VNode {
  const { artifact, from, split } = useReviewing();
  const query = useQuery();
  const ticks = useTicks(artifact);
  const [filter, setFilter] = useState("");
  const [treeToggled, setTreeToggled] = useState(false);
  const [settled, setSettled] = useState<unknown>();
  useEffect(() => setSettled(data), [data]);
  const linked = query.get("file");
  useEffect(() => void (settled && linked && showFile(linked)), [settled, linked]);
  const placed = useRead("placedComments", { artifact: artifact.id });
  const isDocument = artifact.commit === undefined;
  const all = data?.files ?? [];
  const matching = all.filter(({ path }) =>
    path.toLowerCase().includes(filter.trim().toLowerCase())
  );
  const files = settled === data ? matching : firstScreen(matching);
  const paths = new Set(all.map(({ path }) => path));
  const comments = Map.groupBy(placed.data ?? [], (comment) => {
    const path = fileOf(comment, isDocument);
    return paths.has(path!) ? path : undefined;
  });
  const elsewhere = data || error ? comments.get(undefined) ?? [] : [];
  const earlier = page.unit.versions.slice(0, artifact.version - 1).toReversed();
  const { lastReviewed } = page;
  const sum = (field: "additions" | "deletions"): number =>
    all.reduce((total, file) => total + file[field], 0);
  const viewed = all.filter((file) => ticks.of(file) === "viewed").length;

  return (
    <div class={`review ${split ? "split" : ""} ${treeToggled ? "tree-toggled" : ""}`}>
      {!isDocument && (
        <nav class="review-tree" aria-label="Changed files">
          <SearchBox label="Filter files" value={filter} onChange={setFilter} />
          <Tree
            files={files}
            ticks={ticks}
            comments={(path) => comments.get(path)?.length ?? 0}
            onPick={() => matchMedia("(width <= 1080px)").matches && setTreeToggled(false)}
          />
        </nav>
      )}
      <div class="scroller">
        {children}
        <div class="review-tools">
          {!isDocument && (
            <Button
              look="quiet"
              icon={PanelLeft}
              label="File tree"
              hotkey="t"
              onClick={() => setTreeToggled(!treeToggled)}
            />
          )}
          {earlier.length > 0 && (
            <select
              class="small"
              aria-label="Compared with"
              value={from ?? ""}
              onChange={({ currentTarget }) => query.set({ from: currentTarget.value })}
            >
              <Options
                of={[
                  ["", isDocument ? "Whole text" : "All changes"],
                  ...earlier.map(({ id, version }): [string, string] => [id, `Since v${version}`]),
                ]}
              />
            </select>
          )}
          {lastReviewed && (
            <span class="wide-only">
              <Button
                look="quiet"
                icon={History}
                hotkey="d"
                onClick={() =>
                  query.set({ from: from === lastReviewed ? undefined : lastReviewed })}
              >
                {from === lastReviewed ? "Show all changes" : "Since my last review"}
              </Button>
            </span>
          )}
          <Counts additions={sum("additions")} deletions={sum("deletions")} />
          <div class="grow" />
          {isDocument
            ? <span class="muted clip">Pick a line's number to comment on it</span>
            : data && (
              <span class="muted row">
                <progress aria-label="Files viewed" value={viewed} max={all.length} />
                {viewed} of {plural(all.length, "file")} viewed
              </span>
            )}
          <span class="wide-only">
            <Button icon={split ? Rows2 : Columns2} hotkey="s" onClick={() => onSplit(!split)}>
              {split ? "Unified" : "Split"}
            </Button>
          </span>
          <FileKeys />
        </div>
        <div class="files" aria-busy={!data && !error}>
          {(error ?? placed.error) && <Notice tone="amber" text={(error ?? placed.error)!} />}
          {!!data?.unlisted && (
            <Notice
              tone="amber"
              text={`There is no room to list ${
                plural(data.unlisted, "more file")
              }. To read them, ${howToGetAll(artifact)}.`}
            />
          )}
          {data && matching.length === 0 && (
            <Notice
              tone="grey"
              text={all.length > 0 ? "No file matches the filter." : "No file differs."}
            />
          )}
          {files.map((file) => (
            <File
              key={`${file.path} ${contentKey(file)}`}
              file={file}
              given={data!.first[contentKey(file)]}
              comments={comments.get(file.path) ?? []}
              viewed={ticks.of(file)}
              onViewed={(on) => ticks.set(file, on)}
            />
          ))}
          {elsewhere.length > 0 && (
            <section class="elsewhere" aria-label="Other comments">
              <h2>Other comments</h2>
              {elsewhere.map((each) => (
                <Comment key={each.id} comment={each} artifact={artifact} outdated={!each.now} />
              ))}
            </section>
          )}
        </div>
      </div>
    </div>
  );
}
