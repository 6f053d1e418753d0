// The spaces that this browser has opened, the latest first.
import { KEYS } from "./storage.ts";

const MAX_VISITS = 30;

export interface Visit {
  uri: string;
  name: string;
}

export function visits(): Visit[] {
  return JSON.parse(localStorage.getItem(KEYS.visits) ?? "[]");
}

export function noteVisit({ uri, name }: Visit): void {
  const others = visits().filter((visit) => visit.uri !== uri);
  localStorage.setItem(
    KEYS.visits,
    JSON.stringify([{ uri, name }, ...others].slice(0, MAX_VISITS)),
  );
}
