import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Sentence } from "./sentence.tsx";

const SHOWN_MS = { done: 3000, failure: 10_000 };
const OFFERED_MS = 10_000;

interface Toast {
  text: string;
  tone: keyof typeof SHOWN_MS;
  offer?: { label: string; run(): void };
}

let show: ((toast: Toast) => void) | undefined;

export function toast(text: string, tone: Toast["tone"] = "done", offer?: Toast["offer"]): void {
  show?.({ text, tone, offer });
}

export async function copy(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/** For a form that has gone from under its writer. */
export function offerUnsent(text: string): void {
  if (text.trim() === "") return;
  toast("That changed while you were writing, so your text was not sent.", "failure", {
    label: "Copy the text",
    run: () => copy(text),
  });
}

/** A popover, so that it shows above an open dialog too. */
export function Toaster(): VNode {
  const [current, setCurrent] = useState<Toast>();
  const box = useRef<HTMLDivElement>(null);
  show = setCurrent;
  useEffect(() => {
    box.current?.togglePopover(current !== undefined);
    if (!current) return;
    const ms = current.offer ? OFFERED_MS : SHOWN_MS[current.tone];
    const timer = setTimeout(() => setCurrent(undefined), ms);
    return () => clearTimeout(timer);
  }, [current]);
  return (
    <div role="status">
      <div ref={box} popover="manual" class={`toast ${current?.tone}`}>
        {current && <Sentence text={current.text} />}
        {current?.offer && (
          <button
            type="button"
            class="button"
            onClick={() => (current.offer!.run(), setCurrent(undefined))}
          >
            {current.offer.label}
          </button>
        )}
      </div>
    </div>
  );
}
