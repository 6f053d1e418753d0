import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { diffWordsWithSpace, parsePatch } from "diff";
import { useRead } from "../live.ts";
import { Notice } from "../ui/layout.tsx";

/** Two lines that differ by more words than this are shown as wholly changed. */
const MAX_WORD_EDITS = 24;
const MAX_LINES = 5000;

interface Line {
  sign: string;
  before?: number;
  after?: number;
  text: string;
  marked?: ComponentChild;
}

export function Diff({ from, to }: { from: string; to: string }): VNode | null {
  const { data, error } = useRead("diffArtifact", { artifact: from, newer: to });
  const lines = useMemo(() => data?.patch ? linesOf(data.patch) : [], [data?.patch]);
  if (!data) return error ? <Notice tone="red" text={error} /> : null;
  if (lines.length === 0) return <Notice tone="grey" text="The two texts are the same." />;
  return (
    <div class="diff" role="group" aria-label="Changes">
      {lines.slice(0, MAX_LINES).map(({ sign, before, after, text, marked }, at) => (
        <div key={at} class={{ "+": "added", "-": "removed", "@": "gap" }[sign]}>
          <span>{before}</span>
          <span>{after}</span>
          <span>{sign === "@" ? "" : sign}</span>
          <span>{marked ?? text}</span>
        </div>
      ))}
      {lines.length > MAX_LINES && (
        <Notice tone="grey" text="The rest is too long to show; see `radial artifact diff`." />
      )}
    </div>
  );
}

function linesOf(patch: string): Line[] {
  const lines = parsePatch(patch)[0].hunks.flatMap((hunk): Line[] => {
    let { oldStart, newStart } = hunk;
    const gap = oldStart > 1 ? [{ sign: "@", text: "⋯" }] : [];
    return [
      ...gap,
      ...hunk.lines.map((line) => ({
        sign: line[0],
        before: line[0] === "+" ? undefined : oldStart++,
        after: line[0] === "-" ? undefined : newStart++,
        text: line.slice(1),
      })),
    ];
  });
  let removed: Line[] = [];
  for (const line of lines.slice(0, MAX_LINES)) {
    if (line.sign === "-") removed.push(line);
    else if (line.sign !== "+") removed = [];
    else if (removed.length > 0) markWords(removed.shift()!, line);
  }
  return lines;
}

function markWords(before: Line, after: Line): void {
  const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: MAX_WORD_EDITS });
  before.marked = parts?.filter(({ added }) => !added)
    .map(({ removed, value }, at) => removed ? <del key={at}>{value}</del> : value);
  after.marked = parts?.filter(({ removed }) => !removed)
    .map(({ added, value }, at) => added ? <ins key={at}>{value}</ins> : value);
}
