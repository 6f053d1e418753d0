// The pieces that lists and `show` pages are made of.
import { type Colour, paint } from "../../core/command/colour.ts";
import { onTerminal } from "../../core/command/output.ts";
import type { Column } from "../../core/command/table.ts";
import type { Entry } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { safeLine, safeText } from "../../core/text/terminal.ts";
import { nameOf } from "../people.ts";

const AGE_UNITS: [string, number][] = [
  ["y", 365 * 86_400_000],
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
];

const COLOURS: Record<string, Colour | undefined> = {
  approve: "green",
  approved: "green",
  done: "green",
  settled: "green",
  open: "cyan",
  working: "cyan",
  review: "yellow",
  question: "yellow",
  parked: "yellow",
  held: "yellow",
  waiting: "yellow",
  blocked: "red",
  failure: "red",
  declined: "red",
  request_changes: "red",
  changes_requested: "red",
  passed: "green",
  merged: "green",
  pending: "yellow",
  failed: "red",
  conflicts: "red",
  ended: "dim",
  retracted: "dim",
};

type Maybe = string | number | false | undefined;

/** A person gets the short id, and a script the pinned ref. */
export const ID: Column<Ref & { id: string }> = {
  header: "id",
  value: formatRef,
  display: ({ id }) => id,
  colour: () => "cyan",
};

export const AUTHOR: Column<Entry> = person("author", ({ author }) => author);
export const CREATED: Column<Entry> = time("created", ({ createdAt }) => createdAt);

export function person<T>(header: string, did: (item: T) => string | undefined): Column<T> {
  return { header, value: did, display: (item) => did(item) && nameOf(did(item)!) };
}

export function time<T>(header: string, instant: (item: T) => string): Column<T> {
  return { header, value: instant, display: (item) => age(instant(item)), colour: () => "dim" };
}

export function status<T>(header: string, value: (item: T) => string): Column<T> {
  return { header, value, colour: (item) => COLOURS[value(item)] };
}

export function text<T>(header: string, value: (item: T) => string | undefined): Column<T> {
  return { header, value, shrink: true };
}

function age(instant: string): string {
  const elapsed = Date.now() - Date.parse(instant);
  const [unit, size] = AGE_UNITS.find(([, size]) => elapsed >= size) ?? [];
  return size ? `${Math.floor(elapsed / size)}${unit} ago` : "just now";
}

/** An age for a person, and the instant for a script. */
export function when(instant: string): string {
  return onTerminal() ? age(instant) : instant;
}

/** Who wrote something, and when. */
export function byline({ author, createdAt }: Pick<Entry, "author" | "createdAt">): string {
  return `${nameOf(author)}, ${when(createdAt)}`;
}

/** Parts with a blank line between. Each must already be safe for a terminal. */
export function page(...parts: Maybe[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A title over labelled values. A value that is absent or empty has no line. */
export function heading(title: string, fields: Record<string, Maybe>): string {
  const present = Object.entries(fields).filter(([, value]) => value || value === 0);
  const width = Math.max(...present.map(([label]) => label.length)) + 1;
  return [
    paint("bold", safeLine(title)),
    ...present.map(([label, value]) =>
      `${paint("dim", `${label}:`.padEnd(width))} ${safeLine(String(value))}`
    ),
  ].join("\n");
}

/** Someone's text, indented so that it cannot pass for a heading or a field of ours. */
export function quoted(body: string, indent = 2): string {
  const margin = " ".repeat(indent);
  return safeText(body).trimEnd().split("\n").map((line) => line && margin + line).join("\n");
}

/** A list under a title, or nothing if it is empty. */
export function section(title: string, items: string[]): string {
  return items.length === 0 ? "" : [paint("bold", title), ...items].join("\n");
}

/** One line of a section. */
export function item(...cells: Maybe[]): string {
  const paintCell = (cell: string): string =>
    paint(Object.hasOwn(COLOURS, cell) ? COLOURS[cell] : undefined, safeLine(cell));
  return `  ${cells.filter(Boolean).map(String).map(paintCell).join("  ")}`;
}
