import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { LoaderCircle, SquareTerminal } from "lucide-preact";
import type { LogPage, TurnLogLine } from "../../../core/control/types.ts";
import { plural } from "../../../core/text/plural.ts";
import { withoutEscapes } from "../../../core/text/terminal.ts";
import { capitalised, duration } from "../../format.ts";
import { Markdown } from "../../text/markdown.tsx";
import { Button } from "../../ui/button.tsx";

const POLL_MS = 400;
const EVENTS_SHOWN = 300;
const LINES_SHOWN = 8;
const CHARACTERS_SHOWN = 800;
/** Within this distance of the end, the view follows what arrives. */
const FOLLOW_PX = 60;

type Happening = Exclude<TurnLogLine, { kind: "timing" }>;

type ReadLog = (from: number, signal: AbortSignal) => Promise<LogPage>;

/** It reads one log for as long as it is shown, so give it a `key`. */
export function TurnLog(
  { read, startedAt, live }: { read: ReadLog; startedAt: number; live: boolean },
): VNode {
  const [lines, setLines] = useState<TurnLogLine[]>([]);
  const [shown, setShown] = useState(EVENTS_SHOWN);
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(live);
  useEffect(() => {
    const left = new AbortController();
    const add = (more: TurnLogLine[]): void => setLines((earlier) => earlier.concat(more));
    followLog(read, left.signal, add);
    return () => left.abort();
  }, []);
  useLayoutEffect(() => {
    if (following.current) box.current!.scrollTop = box.current!.scrollHeight;
  }, [lines]);
  const events = joined(lines.filter((line) => line.kind !== "timing"));
  const steps = lines.filter((line) => line.kind === "timing");
  const started = steps.find(({ step }) => step === "harness");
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
          <summary>
            {started
              ? `Start-up took ${duration(started.ms)}`
              : live
              ? "Starting up"
              : "Start-up did not finish"}
          </summary>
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

function Event({ line }: { line: Happening }): VNode {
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
          <Excerpt text={line.text} latest />
        </div>
      );

    default:
      return <span class="muted">{withoutEscapes(line.text)}</span>;
  }
}

/** With `latest`, it shows the end, which is where running output grows. */
function Excerpt({ text, latest }: { text: string; latest?: boolean }): VNode {
  const [whole, setWhole] = useState(false);
  const all = withoutEscapes(text).trimEnd();
  const part = latest
    ? all.slice(-CHARACTERS_SHOWN).split("\n").slice(-LINES_SHOWN).join("\n")
    : all.slice(0, CHARACTERS_SHOWN).split("\n", LINES_SHOWN).join("\n");
  return (
    <>
      <pre>{whole ? all : part}</pre>
      {part !== all && (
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

/** Running output comes a line at a time, and is shown as one block. */
function joined(lines: Happening[]): Happening[] {
  const events: Happening[] = [];
  for (const line of lines) {
    const last = events.at(-1);
    if (line.kind !== "stderr" || last?.kind !== "stderr") events.push({ ...line });
    else last.text += `\n${line.text}`;
  }
  return events;
}

/** It holds no connection, and after any failure goes on from where it was. */
async function followLog(
  read: ReadLog,
  signal: AbortSignal,
  add: (lines: TurnLogLine[]) => void,
): Promise<void> {
  for (let from = 0; !signal.aborted;) {
    const page = document.hidden ? undefined : await read(from, signal).catch(() => undefined);
    if (page?.lines.length) add(page.lines);
    if (page?.complete) return;
    from = page?.next ?? from;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
