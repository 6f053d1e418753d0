import { useLocation } from "preact-iso/router";
import { address } from "./server.ts";

type Changes = Record<string, string | string[] | undefined>;

export interface Query {
  get(name: string): string | undefined;
  all(name: string): string[];
  /** A positive whole number, or 1. */
  page(name: string): number;
  /** This page's URL with these parameters changed. */
  with(changes: Changes): string;
  set(changes: Changes): void;
}

export function searchOf(changes: Changes, base = ""): string {
  const search = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    search.delete(name);
    for (const each of [value ?? []].flat()) if (each) search.append(name, each);
  }
  return search.size > 0 ? `?${search}` : "";
}

/** The page's state, which lives in its URL. */
export function useQuery(): Query {
  const { url, path, route } = useLocation();
  const searchParams = new URLSearchParams(/\?[^#]*/.exec(url)?.[0]);
  return {
    get: (name) => searchParams.get(name) ?? undefined,
    all: (name) => searchParams.getAll(name),
    page: (name) => Number(/^[1-9]\d{0,5}$/.exec(searchParams.get(name) ?? "")?.[0] ?? 1),
    with: (changes) => path + searchOf(changes, String(searchParams)),
    set: (changes) =>
      route(address().replace(/\?.*|$/, (search) => searchOf(changes, search)), true),
  };
}
