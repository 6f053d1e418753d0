import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { LoaderCircle, SquareTerminal } from "lucide-preact";
import type { TurnLogLine } from "../../../core/control/types.ts";
import { messageOf } from "../../../core/errors.ts";
import { plural } from "../../../core/text/plural.ts";
import { capitalised, duration } from "../../format.ts";
import { request } from "../../server.ts";
import { Markdown } from "../../text/markdown.tsx";
import { Button } from "../../ui/button.tsx";

const EVENTS_SHOWN = 300;
const LINES_SHOWN = 8;
const CHARACTERS_SHOWN = 800;
/** Within this distance of the end, the view follows what arrives. */
const FOLLOW_PX = 60;

export function TurnLog(
  { id, startedAt, live }: { id: number; startedAt: number; live: boolean },
): VNode {
  const [lines, setLines] = useState<TurnLogLine[]>([]);
  const [shown, setShown] = useState(EVENTS_SHOWN);
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(live);
  useEffect(() => {
    const left = new AbortController();
    const add = (more: TurnLogLine[]): void => setLines((earlier) => earlier.concat(more));
    readLog(id, left.signal, add)
      .catch((error) => add([{ at: Date.now(), kind: "notice", text: messageOf(error) }]));
    return () => left.abort();
  }, [id]);
  useLayoutEffect(() => {
    if (following.current) box.current!.scrollTop = box.current!.scrollHeight;
  }, [lines]);
  const events = lines.filter((line) => line.kind !== "timing");
  const steps = lines.filter((line) => line.kind === "timing");
  const first = Math.max(0, events.length - shown);
  return (
    <div
      ref={box}
      class="scroller log"
      role="log"
      aria-label="Turn log"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PX}
    >
      {steps.length > 0 && (
        <details class="start-up muted">
          <summary>Start-up took {duration(steps.at(-1)!.ms)}</summary>
          {steps.map(({ step, ms }, at) => <p key={at}>{capitalised(step)}: at {duration(ms)}</p>)}
        </details>
      )}
      {first > 0 && (
        <div class="more">
          <Button look="quiet" onClick={() => setShown(shown * 2)}>
            Show {plural(first, "earlier event")}
          </Button>
        </div>
      )}
      {events.slice(first).map((line, at) => (
        <div key={first + at} class={`event ${line.kind === "notice" ? "" : line.kind}`}>
          <span class="id">{clock(line.at - startedAt)}</span>
          <Event line={line} />
        </div>
      ))}
      {live && (
        <div class="event">
          <span />
          <span class="row muted">
            <LoaderCircle />Working…
          </span>
        </div>
      )}
    </div>
  );
}

function Event({ line }: { line: Exclude<TurnLogLine, { kind: "timing" }> }): VNode {
  switch (line.kind) {
    case "text":
      return <Markdown text={line.text} />;
    case "tool":
      return (
        <div class="output call">
          <b class="row tight">
            <SquareTerminal />
            {line.name}
          </b>
          <Excerpt text={line.input} />
        </div>
      );
    case "result":
      return (
        <div class={`output ${line.failed ? "red" : ""}`}>
          <Excerpt text={line.output.trim() ? line.output : "No output."} />
        </div>
      );
    case "stderr":
      return (
        <div class="output">
          <Excerpt text={line.text} />
        </div>
      );

    default:
      return <span class="muted">{line.text}</span>;
  }
}

function Excerpt({ text }: { text: string }): VNode {
  const [whole, setWhole] = useState(false);
  const all = text.trimEnd();
  const start = all.slice(0, CHARACTERS_SHOWN).split("\n", LINES_SHOWN).join("\n");
  return (
    <>
      <pre>{whole ? all : start}</pre>
      {start !== all && (
        <Button look="quiet" onClick={() => setWhole(!whole)}>
          {whole ? "Show less" : "Show all"}
        </Button>
      )}
    </>
  );
}

function clock(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

async function readLog(
  id: number,
  signal: AbortSignal,
  add: (lines: TurnLogLine[]) => void,
): Promise<void> {
  const { body } = await request(`log/${id}`, { signal });
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = "", chunk; !(chunk = await reader.read()).done;) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop()!;
    add(lines.map((line) => JSON.parse(line)));
  }
}
