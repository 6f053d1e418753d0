import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Sentence } from "./sentence.tsx";

const SHOWN_MS = { done: 3000, failure: 10_000 };

interface Toast {
  text: string;
  tone: keyof typeof SHOWN_MS;
}

let show: ((toast: Toast) => void) | undefined;

export function toast(text: string, tone: Toast["tone"] = "done"): void {
  show?.({ text, tone });
}

export async function copy(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/** A popover, so that it shows above an open dialog too. */
export function Toaster(): VNode {
  const [current, setCurrent] = useState<Toast>();
  const box = useRef<HTMLDivElement>(null);
  show = setCurrent;
  useEffect(() => {
    box.current?.togglePopover(current !== undefined);
    if (!current) return;
    const timer = setTimeout(() => setCurrent(undefined), SHOWN_MS[current.tone]);
    return () => clearTimeout(timer);
  }, [current]);
  return (
    <div role="status">
      <div ref={box} popover="manual" class={`toast ${current?.tone}`}>
        {current && <Sentence text={current.text} />}
      </div>
    </div>
  );
}
