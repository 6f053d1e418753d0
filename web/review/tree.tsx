import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Check, ChevronDown, MessageSquare } from "lucide-preact";
import type { ChangedFile } from "../../core/change/format.ts";
import { currentFile, showFile } from "./keys.tsx";
import { Visible } from "./paint.tsx";
import type { Ticks } from "./state.ts";

const TONES = { added: "green", deleted: "red", modified: "amber", renamed: "blue" };
/** Deeper folders are listed flat, since a path can nest without limit. */
const MAX_DEPTH = 12;

interface TreeProps {
  files: ChangedFile[];
  ticks: Ticks;
  comments(path: string): number;
  onPick(): void;
}

export function Tree({ files, ticks, comments, onPick }: TreeProps): VNode {
  const [current, setCurrent] = useState<string>();
  useEffect(() => {
    const follow = (): void => setCurrent(currentFile()?.dataset.path);
    follow();
    document.addEventListener("scroll", follow, { capture: true, passive: true });
    return () => document.removeEventListener("scroll", follow, { capture: true });
  }, [files.length]);
  useEffect(
    () => document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" }),
    [current],
  );

  const leaf = (file: ChangedFile, start: number): VNode => (
    <button
      key={file.path}
      type="button"
      class={ticks.of(file) === "viewed" ? "muted" : ""}
      aria-current={file.path === current ? "true" : undefined}
      title={`${file.path}, ${file.status}`}
      onClick={() => (onPick(), showFile(file.path))}
    >
      <span class={`status ${TONES[file.status]}`} aria-hidden="true">{file.status[0]}</span>
      <span class="clip grow">
        <Visible text={file.path.slice(start)} />
      </span>
      {comments(file.path) > 0 && (
        <span class="muted row tight">
          <MessageSquare />
          {comments(file.path)}
        </span>
      )}
      {ticks.of(file) === "viewed" && <Check aria-label="Viewed" />}
    </button>
  );
  const branch = (within: ChangedFile[], start: number, depth: number): VNode[] =>
    [...Map.groupBy(within, ({ path }) => path.slice(0, path.indexOf("/", start) + 1) || path)]
      .flatMap(([name, inside]) => {
        if (!name.endsWith("/") || depth === MAX_DEPTH) {
          return inside.map((file) => leaf(file, start));
        }
        const folder = deepestShared(inside, name);
        return (
          <details key={name} open>
            <summary>
              <ChevronDown />
              <span class="clip">
                <Visible text={folder.slice(start, -1)} />
              </span>
            </summary>
            {branch(inside, folder.length, depth + 1)}
          </details>
        );
      });
  return <div class="tree">{branch(files, 0, 0)}</div>;
}

/** A folder that holds only one other is named together with it. */
function deepestShared(files: ChangedFile[], folder: string): string {
  const [{ path }] = files;
  for (;;) {
    const next = path.slice(0, path.indexOf("/", folder.length) + 1);
    if (next === "" || !files.every((file) => file.path.startsWith(next))) return folder;
    folder = next;
  }
}
