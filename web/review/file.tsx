import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import {
  ChevronDown,
  ChevronRight,
  Copy,
  FoldVertical,
  MessageSquare,
  UnfoldVertical,
} from "lucide-preact";
import type { ChangedFile, Content } from "../../core/change/format.ts";
import { type Row, rowsOf } from "../../core/change/rows.ts";
import { howToGetAll } from "../../core/change/wording.ts";
import type { PlacedComment } from "../../core/operations/pages/review.ts";
import type { Place } from "../../core/records/types.ts";
import { capitalised, typeTitle } from "../format.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";
import { copy } from "../ui/toast.tsx";
import { Comment, UnsentComment } from "./comment.tsx";
import { Lines, type Note } from "./lines.tsx";
import { Visible } from "./paint.tsx";
import { Pictures } from "./pictures.tsx";
import { useFixed, useReviewing, type Viewed } from "./state.ts";

/** A file with more changed lines than this waits to be asked for. */
const LARGE = 2000;
const ROW_HEIGHT = 20;
const CONTEXT_ROWS = 8;
const MODES: Record<string, string> = {
  100644: "file",
  100755: "executable",
  120000: "link",
  160000: "submodule",
};

interface FileProps {
  file: ChangedFile;
  /** Its content, if that came with the list. */
  given?: Content;
  comments: PlacedComment[];
  viewed: Viewed;
  onViewed(viewed: boolean): void;
}

export function Counts(
  { additions, deletions }: Pick<ChangedFile, "additions" | "deletions">,
): VNode {
  return (
    <span class="counts">
      {additions > 0 && <span class="green">+{additions.toLocaleString("en")}</span>}
      {deletions > 0 && <span class="red">−{deletions.toLocaleString("en")}</span>}
    </span>
  );
}

function tagsOf({ status, generated, modes: [was, is] }: ChangedFile): string[] {
  const [before, after] = [MODES[was], MODES[is]];
  return [
    status !== "modified" && status,
    before && after && was !== is
      ? `${before} to ${after}`
      : (after ?? before) !== "file" && (after ?? before),
    generated && "generated",
  ].flatMap((tag) => tag ? capitalised(tag) : []);
}

export function File({ file, given, comments, viewed, onViewed }: FileProps): VNode {
  const { artifact, from, unsent } = useReviewing();
  const { path, additions, deletions } = file;
  const box = useRef<HTMLElement>(null);
  const [near, setNear] = useState(false);
  const [chosen, setChosen] = useState<boolean>();
  const [whole, setWhole] = useState(path === "" && (!from || file.length === 0));
  const pending = unsent.values.findings.filter((it) =>
    it.line !== undefined && (it.path ?? "") === path
  );
  const bulky = file.generated || additions + deletions > LARGE;
  const open = chosen ?? (viewed !== "viewed" && (!bulky || comments.length + pending.length > 0));
  useEffect(() => {
    const watcher = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { root: box.current!.closest(".scroller"), rootMargin: "1200px 0px" },
    );
    watcher.observe(box.current!);
    return () => watcher.disconnect();
  }, []);
  const wanted = open && !given && file.part !== undefined && (near || comments.length > 0);
  const read = useFixed("changedFile", wanted ? { artifact: artifact.id, from, path } : undefined);
  const content = given ?? read.data ?? undefined;
  const rows = useMemo(() => content ? rowsOf(content) : [], [content]);

  const stands = ({ line, endLine = line, side = "after" }: Place = {}): boolean =>
    line !== undefined && !(from && side === "before") && rows.some((row) => row[side] === endLine);
  const notes: Note[] = [
    ...comments.filter(({ now }) => stands(now)).map((comment) => ({
      place: comment.now!,
      node: <Comment key={comment.id} comment={comment} artifact={artifact} inPlace />,
    })),
    ...pending.filter(stands).map((finding, at) => (
      { place: finding, node: <UnsentComment key={at} finding={finding} /> }
    )),
  ];
  const loose = content || !wanted ? comments.filter(({ now }) => !stands(now)) : [];
  const name = path || typeTitle(artifact.type);
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  const tick = (on: boolean): void => {
    setChosen(undefined);
    onViewed(on);
    if (on) box.current!.scrollIntoView({ block: "nearest" });
  };
  return (
    <section ref={box} class="file" data-path={path} aria-label={name}>
      <div class="file-head">
        <button
          type="button"
          class="file-name"
          data-row
          aria-expanded={open}
          onClick={() => setChosen(!open)}
        >
          {open ? <ChevronDown /> : <ChevronRight />}
          <span>
            {file.from !== undefined && (
              <span class="muted">
                <Visible text={`${file.from} → `} />
              </span>
            )}
            <span class="muted">
              <Visible text={folder} />
            </span>
            <Visible text={name.slice(folder.length)} />
          </span>
        </button>
        {path && (
          <span class="wide-only">
            <Button look="quiet" icon={Copy} label="Copy path" onClick={() => copy(path)} />
          </span>
        )}
        <div class="file-facts">
          {tagsOf(file).map((tag) => <span key={tag} class="tag">{tag}</span>)}
          {viewed === "changed" && <span class="tag amber">Changed since you viewed it</span>}
          {comments.length > 0 && (
            <span class="muted row tight">
              <MessageSquare />
              {comments.length}
            </span>
          )}
          <Counts {...file} />
          {open && rows.some(({ distant }) => distant) && (
            <span data-whole>
              <Button
                look="quiet"
                icon={whole ? FoldVertical : UnfoldVertical}
                label={whole ? "Show only the changes" : "Show the whole file"}
                onClick={() => setWhole(!whole)}
              />
            </span>
          )}
          <Checkbox checked={viewed === "viewed"} onChange={tick}>Viewed</Checkbox>
        </div>
      </div>
      {open && loose.length > 0 && (
        <div class="notes">
          {loose.map((each) => (
            <Comment key={each.id} comment={each} artifact={artifact} outdated={!each.now} />
          ))}
        </div>
      )}
      {open && <Body {...{ file, content, rows, notes, whole }} error={read.error} />}
    </section>
  );
}

interface BodyProps {
  file: ChangedFile;
  content?: Content;
  error?: string;
  rows: Row[];
  notes: Note[];
  whole: boolean;
}

function Body({ file, content, error, rows, notes, whole }: BodyProps): VNode {
  const { artifact } = useReviewing();
  if (file.part === undefined) {
    return (
      <Notice
        tone="grey"
        text={`This is too large to show. To read it, ${howToGetAll(artifact)}.`}
      />
    );
  }
  if (error) return <Notice tone="red" text={error} />;
  if (!content) return <Room rows={file.additions + file.deletions + CONTEXT_ROWS} />;
  if (content.pictures) return <Pictures {...content.pictures} />;
  if (file.binary) return <p class="file-empty">A binary file, which cannot be shown.</p>;
  if (rows.length === 0) return <p class="file-empty">No line changed.</p>;
  const oneSided = file.status === "added" || file.status === "deleted" || file.length === 0;
  return <Lines path={file.path} {...{ rows, notes, whole, oneSided }} />;
}

/** Holds about the room that a file will take, so that the page does not jump when it comes. */
function Room({ rows }: { rows: number }): VNode {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void (box.current!.style.height = `${rows * ROW_HEIGHT}px`), [rows]);
  return <div ref={box} />;
}
