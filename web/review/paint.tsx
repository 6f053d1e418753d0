// Draws a line of code: its syntax colours, the words that changed, and what would be invisible.
import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { diffWordsWithSpace } from "diff";
import type { Row } from "../../core/change/rows.ts";
import { INVISIBLE, nameOfInvisible } from "../../core/text/invisible.ts";
import type { Token } from "../text/highlight.tsx";
import { pairs } from "./arrange.ts";

/** Two lines that differ by more than this, or share less, are shown as wholly changed. */
const MAX_WORD_EDITS = 40;
const MIN_SHARED = 0.35;
/** Longer code is shown plain, since some grammars take quadratic time. */
const MAX_COLOURED_LENGTH = 120_000;
const MAX_LINE_LENGTH = 2000;

type Span = [start: number, end: number];

export function Visible({ text }: { text: string }): VNode {
  return <>{revealed(text)}</>;
}

function revealed(text: string): ComponentChild {
  const hidden = text.match(INVISIBLE);
  if (!hidden) return text;
  return text.split(INVISIBLE).flatMap((part, at) => [
    part,
    hidden[at] && (
      <span class="invisible" title="A character that cannot be seen">
        {hidden[at] === "\r" ? "CR" : nameOfInvisible(hidden[at])}
      </span>
    ),
  ]);
}

/** Returns what draws each of these rows. Colours arrive a moment after the text. */
export function usePainter(rows: Row[], path: string): (row: Row) => ComponentChild {
  const [tokens, setTokens] = useState<Map<Row, Token[]>>();
  // Line endings are worth showing only where they differ.
  const crlf = useMemo(() => rows.every(({ text, unended }) => unended || text.endsWith("\r")), [
    rows,
  ]);
  const textOf = ({ text }: Row): string => crlf ? text.replace(/\r$/, "") : text;
  useEffect(() => {
    let wanted = true;
    import("../text/highlight.tsx").then(({ tokensByLine }) => {
      const found = new Map<Row, Token[]>();
      for (const other of wanted ? ["+", "-"] : []) {
        const side = colourable(rows.filter(({ sign }) => sign !== other));
        tokensByLine(side.map(textOf).join("\n"), path).forEach((line, at) =>
          found.set(side[at], line)
        );
      }
      if (wanted) setTokens(found);
    }).catch(() => {});
    return () => void (wanted = false);
  }, [rows]);

  return useMemo(() => {
    const partners = new Map(
      pairs(rows).flatMap(([a, b]) => a && b && a !== b ? [[a, b], [b, a]] : []),
    );
    return (row) => {
      const partner = partners.get(row);
      const spans = partner ? changedWords(row, textOf(row), textOf(partner)) : [];
      return draw(tokens?.get(row) ?? [{ text: textOf(row) }], spans, row.sign);
    };
  }, [rows, tokens]);
}

function colourable(side: Row[]): Row[] {
  const fits = (rows: Row[]): boolean =>
    rows.reduce((sum, { text }) => sum + text.length + 1, 0) <= MAX_COLOURED_LENGTH;
  const short = side.filter(({ text }) => text.length <= MAX_LINE_LENGTH);
  return [short, short.filter(({ distant }) => !distant)].find(fits) ?? [];
}

function changedWords({ sign }: Row, own: string, other: string): Span[] {
  if (own.length + other.length > 2 * MAX_LINE_LENGTH) return [];
  const [before, after] = sign === "-" ? [own, other] : [other, own];
  const spans: Span[] = [];
  let [at, shared] = [0, 0];
  for (const part of diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS }) ?? []) {
    if (sign === "-" ? part.added : part.removed) continue;
    const [last, end] = [spans.at(-1), at + part.value.length];
    if (!part.added && !part.removed) shared += part.value.trim().length;
    else if (last && own.slice(last[1], at).trim() === "") last[1] = end;
    else spans.push([at, end]);
    at = end;
  }
  return shared >= MIN_SHARED * Math.min(own.trim().length, other.trim().length) ? spans : [];
}

function draw(tokens: Token[], spans: Span[], sign: Row["sign"]): ComponentChild {
  const slice = (start: number, end: number): ComponentChild[] => {
    let at = 0;
    return tokens.map(({ text, scope }) => {
      const part = text.slice(Math.max(0, start - at), Math.max(0, end - at));
      at += text.length;
      return part && (scope ? <span class={scope}>{revealed(part)}</span> : revealed(part));
    });
  };
  const Mark = sign === "-" ? "del" : "ins";
  return [
    ...spans.flatMap(([start, end], at) => [
      slice(spans[at - 1]?.[1] ?? 0, start),
      <Mark key={start}>{slice(start, end)}</Mark>,
    ]),
    slice(spans.at(-1)?.[1] ?? 0, Infinity),
  ];
}
