// What the parts of the review page share, and what a reader's browser remembers of it.
import { type Context, createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { ChangedFile } from "../../core/change/format.ts";
import { messageOf } from "../../core/errors.ts";
import type { ArtifactSummary, ReviewView, StartWhen, Task } from "../../core/fold/views.ts";
import type { Finding } from "../../core/records/types.ts";
import type { Reading } from "../live.ts";
import { ask, type CallName, type InputOf, type OutputOf, site, spaceId } from "../server.ts";
import { useSpace } from "../space.ts";
import { type Draft, useDraft } from "../ui/form.tsx";

const RETRY_MS = 2000;

export interface UnsentReview {
  verdict?: ReviewView["verdict"];
  body: string;
  findings: Finding[];
  revise: boolean;
  /** For a plan that proposes tasks: what the reviewer has changed of them. */
  tasks?: Task[];
  start?: StartWhen | "never";
}

/** One draft, whether it is added to on the page's lines or in the form. */
export function useUnsentReview({ uri }: ArtifactSummary): Draft<UnsentReview> {
  return useDraft<UnsentReview>(`review ${uri}`, { body: "", findings: [], revise: true }, {
    lasting: true,
  });
}

export interface Reviewing {
  artifact: ArtifactSummary;
  /** The id of the version that it is compared with, if not its base. */
  from?: string;
  split: boolean;
  unsent: Draft<UnsentReview>;
}

export const ReviewContext: Context<Reviewing | undefined> = createContext<Reviewing | undefined>(
  undefined,
);

export function useReviewing(): Reviewing {
  return useContext(ReviewContext)!;
}

/** Reads something that never changes, once. It may not have arrived yet, so a failure is retried. */
export function useFixed<Name extends CallName>(
  name: Name,
  input: InputOf<Name> | undefined,
): Reading<OutputOf<Name>> {
  const key = JSON.stringify(input);
  const [held, setHeld] = useState<Reading<OutputOf<Name>> & { key?: string }>({});
  useLayoutEffect(() => {
    if (input === undefined || held.key === key && held.data !== undefined) return;
    const left = new AbortController();
    const read = async (): Promise<void> => {
      try {
        setHeld({ key, data: await ask(name, input, left.signal) });
      } catch (error) {
        if (left.signal.aborted) return;
        setHeld({ key, error: messageOf(error) });
        setTimeout(() => left.signal.aborted || read(), RETRY_MS);
      }
    };
    read();
    return () => left.abort();
  }, [key]);
  return input === undefined || held.key === key ? held : {};
}

/** A value that outlasts the tab. */
export function useKept<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const key = `radial.${name}`;
  const [value, setValue] = useState<Value>(() =>
    JSON.parse(localStorage.getItem(key) ?? "null") ?? initial
  );
  return [value, (next) => (setValue(next), localStorage.setItem(key, JSON.stringify(next)))];
}

export type Viewed = "viewed" | "changed" | undefined;

export interface Ticks {
  of(file: ChangedFile): Viewed;
  set(file: ChangedFile, viewed: boolean): void;
}

/** A tick names the content that was seen, so it lasts through versions until that file changes. */
export function useTicks({ unit }: ArtifactSummary): Ticks {
  const { viewer } = useSpace();
  // On the hosted site, people may take turns in one browser.
  const whose = site ? ` ${viewer?.did}` : "";
  const [entries, keep] = useKept<[string, string][]>(`viewed ${spaceId()} ${unit}${whose}`, []);
  const seen = new Map(entries);
  const stamp = ({ after, modes }: ChangedFile): string => `${after} ${modes[1]}`;
  return {
    of: (file) =>
      seen.has(file.path) ? seen.get(file.path) === stamp(file) ? "viewed" : "changed" : undefined,
    set(file, viewed): void {
      if (viewed) seen.set(file.path, stamp(file));
      else seen.delete(file.path);
      keep([...seen]);
    },
  };
}
