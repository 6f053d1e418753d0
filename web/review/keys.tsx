// The keys of the review page that act on whichever file is being read.
import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";

/** How far below the toolbar something counts as being at the top. */
const SLACK = 24;

const all = (
  selector: string,
): HTMLElement[] => [...document.querySelectorAll<HTMLElement>(selector)];
const top = (): number => document.querySelector(".review-tools")!.getBoundingClientRect().bottom;

function inView(element: Element | null | undefined): element is HTMLElement {
  const box = element?.getBoundingClientRect();
  return !!box && box.bottom > top() + SLACK && box.top < innerHeight;
}

/** The file that has the focus, or else the first in view. */
export function currentFile(): HTMLElement | undefined {
  const focused = document.activeElement?.closest(".file");
  if (inView(focused)) return focused;
  const edge = top() + SLACK;
  return all(".file").find((file) => file.getBoundingClientRect().bottom > edge);
}

let release = new AbortController();

/** Files above it change height as they load, so it is held in place until the reader moves. */
function reach(file?: HTMLElement): void {
  if (!file) return;
  release.abort();
  const held = release = new AbortController();
  const holder = new ResizeObserver(() => file.scrollIntoView());
  holder.observe(file.parentElement!);
  held.signal.onabort = () => holder.disconnect();
  for (const move of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(move, () => held.abort(), {
      capture: true,
      passive: true,
      signal: held.signal,
    });
  }
  file.scrollIntoView();
  file.querySelector<HTMLElement>(".file-name")!.focus({ preventScroll: true });
}

export function showFile(path: string): void {
  reach(all(".file").find(({ dataset }) => dataset.path === path));
}

function stepFile(by: number): void {
  const files = all(".file");
  reach(files[files.indexOf(currentFile()!) + by]);
}

function stepComment(by: number): void {
  const notes = all(".note:not(.composer)");
  const focused = document.activeElement?.closest(".note");
  const below = notes.findIndex((note) => note.getBoundingClientRect().bottom > top());
  const at = inView(focused)
    ? notes.indexOf(focused) + by
    : (below < 0 ? notes.length : below) + Math.min(by, 0);
  const note = notes.at(at % notes.length);
  note?.scrollIntoView({ block: "center" });
  (note?.querySelector("summary") ?? note)?.focus({ preventScroll: true });
}

function markViewed(): void {
  const file = currentFile();
  const box = file?.querySelector<HTMLInputElement>(".file-head input");
  box?.click();
  const next = all(".file")[all(".file").indexOf(file!) + 1];
  if (box?.checked) requestAnimationFrame(() => reach(next ?? file));
}

const inFile = (selector: string): HTMLElement | null | undefined =>
  currentFile()?.querySelector(selector);

const KEYS: [key: string, label: string, run: () => void][] = [
  ["]", "Next file", () => stepFile(1)],
  ["[", "Previous file", () => stepFile(-1)],
  ["n", "Next comment", () => stepComment(1)],
  ["p", "Previous comment", () => stepComment(-1)],
  ["x", "Mark the file viewed, and go on", markViewed],
  ["o", "Open or fold the file", () => inFile(".file-name")?.click()],
  ["e", "Show the whole file", () => inFile("[data-whole] button")?.click()],
  ["l", "Pick lines: arrows, Shift and Enter", () => inFile("[data-side][tabindex='0']")?.focus()],
];

/** Hidden, since each has a control of its own on every file. The palette and the help list them. */
export function FileKeys(): VNode {
  return (
    <div hidden>
      {KEYS.map(([key, label, run]) => <Button key={key} hotkey={key} onClick={run}>{label}
      </Button>)}
    </div>
  );
}
