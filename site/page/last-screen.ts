// The answers that the app last showed. A return visit draws them while its worker starts, and
// each is replaced as soon as the replica has answered.
import { answers } from "../../web/live.ts";
import { KEYS } from "./storage.ts";
import { viewer } from "./viewer.ts";

/** Drafts share this storage, and matter more. */
const MAX_CHARACTERS = 300_000;

/** Keeps this space's answers for the next visit, and returns whether the last one left any. */
export function carryAnswers(space: string): boolean {
  const did = viewer();
  // This file's name changes with the app, whose answers may then have another shape.
  const owner = [space, did, import.meta.url].join(" ");
  const keep = (): void => {
    let room = MAX_CHARACTERS;
    const kept = [...answers].toReversed().filter((answer) => {
      const size = JSON.stringify(answer).length;
      return size <= room && (room -= size, true);
    });
    if (viewer() === did) localStorage.setItem(KEYS.lastScreen, JSON.stringify({ owner, kept }));
  };
  addEventListener("pagehide", keep);
  document.addEventListener("visibilitychange", () => document.hidden && keep());

  const last = JSON.parse(localStorage.getItem(KEYS.lastScreen) ?? "null");
  if (last?.owner === owner) { for (const [key, data] of last.kept) answers.set(key, data); }
  return answers.size > 0;
}
