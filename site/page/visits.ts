// The spaces that this browser has opened, the latest first.
const KEY = "radial.visits";
const MAX_VISITS = 30;

export interface Visit {
  uri: string;
  name: string;
}

export function visits(): Visit[] {
  return JSON.parse(localStorage.getItem(KEY) ?? "[]");
}

export function noteVisit({ uri, name }: Visit): void {
  const others = visits().filter((visit) => visit.uri !== uri);
  localStorage.setItem(KEY, JSON.stringify([{ uri, name }, ...others].slice(0, MAX_VISITS)));
}
