// What was typed into a form and not yet sent. It outlasts the tab, and every tab shows the same.
//
// Only the fields that differ from the form's starting values are stored, so the rest follow the
// space. Say Ann adds the check `lint` to a project and leaves; Ben then renames it and adds `test`.
// Ann returns to the new name and both checks, and saving writes the checks alone.
import { useLayoutEffect, useState } from "preact/hooks";
import { spaceId } from "../server.ts";

type Fields = Record<string, unknown>;

interface Stored {
  typed: Fields;
  /** For each list in `typed`, the one that it was made from. */
  bases: Fields;
}

const NOTHING: Stored = { typed: {}, bases: {} };
/** Holds a draft too, since one may be too long for the browser's storage. */
const held = new Map<string, Stored>();
const changed = new EventTarget();
let prefix = "radial.draft";

/** Where people take turns to sign in, each sees only their own drafts. */
export function keepDraftsOf(did: string): void {
  prefix = `radial.draft ${did}`;
}

addEventListener("storage", ({ key }) => {
  if (key && held.delete(key)) changed.dispatchEvent(new Event(key));
});

function load(key: string): Stored {
  if (!held.has(key)) held.set(key, JSON.parse(localStorage.getItem(key) ?? "null") ?? NOTHING);
  return held.get(key)!;
}

function save(key: string, draft: Stored): void {
  held.set(key, draft);
  try {
    if (Object.keys(draft.typed).length === 0) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(draft));
  } catch {
    localStorage.removeItem(key);
  }
  changed.dispatchEvent(new Event(key));
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** `mine`, with what others have added to `base` and without what they have taken from it. */
function merged(base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] {
  const has = (list: unknown[], item: unknown): boolean => list.some((it) => same(it, item));
  return [
    ...mine.filter((item) => !has(base, item) || has(theirs, item)),
    ...theirs.filter((item) => !has(base, item) && !has(mine, item)),
  ];
}

export interface DraftOptions<Values> {
  /** It changes something that exists, and does not write something new. */
  editing?: boolean;
  /** It is also added to outside its form, so cancelling the form keeps it. */
  lasting?: boolean;
  /** What each choice offers now. One that is no longer offered goes back to its starting value. */
  offered?(values: Values): Partial<Record<keyof Values, unknown[]>>;
}

/** What a form needs of its draft. */
export interface DraftState extends Pick<DraftOptions<unknown>, "editing" | "lasting"> {
  dirty: boolean;
  /** Returns what brings it back. */
  clear(): () => void;
  /** Returns what to call once it is sent, which says whether more was typed meanwhile. */
  sending(): () => boolean;
}

export interface Draft<Values> extends DraftState {
  values: Values;
  /** The values that differ from the starting ones. */
  changes: Partial<Values>;
  set(changes: Partial<Values> | ((values: Values) => Partial<Values>)): void;
  /** The props that tie a control to one text. */
  field(name: keyof Values): { value: string; onInput(event: Event): void };
}

export function useDraft<Values extends object>(
  name: string,
  initial: Values,
  { editing, lasting, offered }: DraftOptions<Values> = {},
): Draft<Values> {
  const key = `${prefix} ${spaceId()} ${name}`;
  const start = initial as Fields;
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const left = new AbortController();
    changed.addEventListener(key, () => redraw({}), { signal: left.signal });
    return () => left.abort();
  }, [key]);

  const differing = (fields: Fields): Fields =>
    Object.fromEntries(Object.entries(fields).filter(([at, value]) => !same(value, start[at])));
  const current = (): Fields => {
    const { typed, bases } = load(key);
    const fields = { ...typed };
    for (const [at, base] of Object.entries(bases)) {
      const lists = [base, typed[at], start[at]];
      if (editing && lists.every(Array.isArray)) fields[at] = merged(lists[0], lists[1], lists[2]);
    }
    for (const [at, options] of Object.entries(offered?.({ ...initial, ...fields }) ?? {})) {
      if (!(options as unknown[]).includes(fields[at])) delete fields[at];
    }
    return differing(fields);
  };
  const set: Draft<Values>["set"] = (change) => {
    const before = current();
    const more = typeof change === "function" ? change({ ...initial, ...before }) : change;
    const typed = differing({ ...before, ...more });
    const lists = Object.keys(typed).filter((at) => Array.isArray(start[at]));
    save(key, { typed, bases: Object.fromEntries(lists.map((at) => [at, start[at]])) });
  };
  const changes = current();
  const values = { ...initial, ...changes };

  return {
    values,
    changes: changes as Partial<Values>,
    dirty: Object.keys(changes).length > 0,
    editing,
    lasting,
    set,
    field: (name) => ({
      value: String(values[name]),
      onInput: ({ target }) =>
        set({ [name]: (target as HTMLInputElement).value } as Partial<Values>),
    }),
    clear(): () => void {
      const gone = load(key);
      save(key, NOTHING);
      return () => save(key, gone);
    },
    sending(): () => boolean {
      const sent = current();
      return () => {
        const typed: Fields = {};
        for (const [at, value] of Object.entries(current())) {
          const [was, text] = [sent[at], typeof value === "string" && !editing && value];
          const rest = text && typeof was === "string" && text.startsWith(was)
            ? text.slice(was.length).trimStart()
            : value;
          if (!same(value, was) && (editing || rest !== "")) typed[at] = rest;
        }
        save(key, { typed, bases: sent });
        return Object.keys(typed).length > 0;
      };
    },
  };
}
