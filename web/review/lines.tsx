// A file's rows, unified or side by side, with their comments between them.
import { type ComponentChild, Fragment, type VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { ArrowDownFromLine, ArrowUpFromLine, UnfoldVertical } from "lucide-preact";
import { linesOn, type Row, type Side } from "../../core/change/rows.ts";
import type { Place } from "../../core/records/types.ts";
import { plural } from "../../core/text/plural.ts";
import { useSpace } from "../space.ts";
import { useDraft } from "../ui/form.tsx";
import { arrange, type Gap, pairs } from "./arrange.ts";
import { Composer } from "./composer.tsx";
import { usePainter } from "./paint.tsx";
import { useReviewing } from "./state.ts";

const STEP = 20;
const AROUND_COMMENT = 2;
const LOOKS = { "+": "added", "-": "removed", " ": "" };

/** Something to show under the last line of its place. */
export interface Note {
  place: Place;
  node: VNode;
}

interface Selection {
  side: Side;
  anchor: number;
  head: number;
}

interface LinesProps {
  path: string;
  rows: Row[];
  notes: Note[];
  whole: boolean;
  /** A file that is all new or all gone has nothing to put side by side. */
  oneSided: boolean;
}

function rangeOf({ side, anchor, head }: Selection): Place {
  const [line, end] = [Math.min(anchor, head), Math.max(anchor, head)];
  return {
    line,
    endLine: end > line ? end : undefined,
    side: side === "before" ? side : undefined,
  };
}

function covers({ line, endLine = line, side = "after" }: Place, row: Row, margin = 0): boolean {
  return row[side]! >= line! - margin && row[side]! <= endLine! + margin;
}

export function Lines({ path, rows, notes, whole, oneSided }: LinesProps): VNode {
  const { artifact, from, split } = useReviewing();
  const { me } = useSpace();
  const paint = usePainter(rows, path);
  const painted = useMemo(() => new Map<Row, ComponentChild>(), [paint]);
  const [opened, setOpened] = useState<[number, number][]>([]);
  const writing = useDraft<{ at?: Selection }>(`selection ${artifact.uri} ${path}`, {});
  const [choosing, setChoosing] = useState<Selection>();
  const latest = useRef(choosing);
  const choose = (next?: Selection): void => setChoosing(latest.current = next);
  const selection = choosing ?? writing.values.at;
  const selected = selection && rangeOf(selection);
  const finish = (at = latest.current): void => (writing.set({ at }), choose(undefined));
  const ends = Map.groupBy(
    notes,
    ({ place }) => `${place.side ?? "after"} ${place.endLine ?? place.line}`,
  );
  const places = [...notes.map(({ place }) => place), ...selected ? [selected] : []];
  const first = rows.find(({ sign }) => sign !== " ") ?? rows[0];

  const number = (row: Row | undefined, side: Side): VNode => {
    const line = row?.[side];
    // Against an earlier version the old side is not the base, which is all that a place can name.
    const usable = me && line !== undefined &&
      (side === "after" || row!.sign === "-" && !from && path !== "");
    if (!usable) return <span class="number">{line}</span>;
    const to = (extend: boolean, head = line): Selection => {
      const held = latest.current ?? writing.values.at;
      return { side, head, anchor: extend && held?.side === side ? held.anchor : line };
    };
    return (
      <button
        type="button"
        class="number"
        data-side={side}
        tabIndex={row === first ? 0 : -1}
        aria-label={`Comment on ${side === "before" ? "old " : ""}line ${line}`}
        onMouseDown={(event) => {
          if (event.button !== 0) return;
          event.preventDefault();
          choose(to(event.shiftKey));
          document.addEventListener("mouseup", () => finish(), { once: true });
        }}
        onMouseEnter={({ buttons }) =>
          buttons === 1 && latest.current?.side === side && choose(to(true))}
        onClick={({ detail }) => detail === 0 && finish(latest.current ?? to(false))}
        onKeyDown={(event) => {
          if (event.key === "Escape") choose(undefined);
          const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
          if (!by) return;
          event.preventDefault();
          const kind = event.shiftKey ? `[data-side=${side}]` : "[data-side]";
          const all = [
            ...event.currentTarget.closest(".lines")!.querySelectorAll<HTMLElement>(kind),
          ];
          const next = all[all.indexOf(event.currentTarget) + by];
          next?.focus();
          if (next) choose(event.shiftKey ? to(true, Number(next.textContent)) : undefined);
        }}
      >
        {line}
      </button>
    );
  };

  const text = (row?: Row): VNode => {
    if (!row) return <span class="text" />;
    if (!painted.has(row)) painted.set(row, paint(row));
    return (
      <span class="text" data-sign={row.sign}>
        {painted.get(row)}
        {row.unended && row.sign !== " " && <span class="invisible quiet">no line ending</span>}
      </span>
    );
  };

  const look = (row?: Row): string => {
    if (!row) return "blank";
    if (selected && covers(selected, row)) return `${LOOKS[row.sign]} selected`;
    return `${LOOKS[row.sign]} ${notes.some(({ place }) => covers(place, row)) ? "noted" : ""}`;
  };

  const under = (before?: Row, after?: Row): ComponentChild => {
    const keys = [`before ${before?.before}`, `after ${after?.after}`];
    const nodes = keys.flatMap((key) => ends.get(key) ?? []).map(({ node }) => node);
    const { at } = writing.values;
    if (at && keys.includes(`${at.side} ${Math.max(at.anchor, at.head)}`)) {
      const place = rangeOf(at);
      const lines = linesOn(at.side, rows.filter((row) => covers(place, row)));
      nodes.push(
        <Composer
          key="composer"
          place={{ ...place, path: path || undefined, code: [...lines.values()].join("\n") }}
          onClose={() => writing.clear()}
        />,
      );
    }
    return nodes.length > 0 && <div class="notes">{nodes}</div>;
  };

  const blocks = arrange(
    rows,
    (row, at) =>
      whole || !row.distant || opened.some(([start, end]) => at >= start && at < end) ||
      places.some((place) => covers(place, row, AROUND_COMMENT)),
  );
  const sideBySide = split && !oneSided;
  const keyOf = (row?: Row): string => `${row?.before} ${row?.after}`;
  return (
    <div class={`lines ${path === "" ? "prose" : ""}`}>
      {blocks.flatMap((block, at) => {
        if (!Array.isArray(block)) {
          const open = (start: number, end: number): void => setOpened([...opened, [start, end]]);
          const edge = at === 0 ? "top" : at === blocks.length - 1 ? "bottom" : undefined;
          return [<Fold key={`gap ${block.start}`} gap={block} edge={edge} onOpen={open} />];
        }
        if (sideBySide) {
          return pairs(block).map(([before, after]) => (
            <Fragment key={keyOf(before ?? after)}>
              <div class="pair">
                <div class={look(before)}>{number(before, "before")}{text(before)}</div>
                <div class={look(after)}>{number(after, "after")}{text(after)}</div>
              </div>
              {under(before, after)}
            </Fragment>
          ));
        }
        return block.map((row) => (
          <Fragment key={keyOf(row)}>
            <div class={`one ${look(row)}`}>
              {(!oneSided || row.sign === "-") && number(row, "before")}
              {(!oneSided || row.sign !== "-") && number(row, "after")}
              {text(row)}
            </div>
            {under(row, row)}
          </Fragment>
        ));
      })}
    </div>
  );
}

interface FoldProps {
  gap: Gap;
  edge?: "top" | "bottom";
  onOpen(start: number, end: number): void;
}

function Fold({ gap: { start, end, lines }, edge, onOpen }: FoldProps): VNode {
  const count = plural(lines, "unchanged line");
  if (start === end) {
    return (
      <div class="fold">
        <span>{count} of a file too large to open here</span>
      </div>
    );
  }
  return (
    <div class="fold">
      {lines > STEP && edge !== "top" && (
        <button
          type="button"
          aria-label="Show the next lines"
          onClick={() => onOpen(start, start + STEP)}
        >
          <ArrowDownFromLine />
        </button>
      )}
      {lines > STEP && edge !== "bottom" && (
        <button
          type="button"
          aria-label="Show the lines before"
          onClick={() => onOpen(end - STEP, end)}
        >
          <ArrowUpFromLine />
        </button>
      )}
      <button type="button" onClick={() => onOpen(start, end)}>
        <UnfoldVertical />Show {count}
      </button>
    </div>
  );
}
