interface Dated {
  uri: string;
  createdAt: string;
}

export function byCodeUnit(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Earliest first: by instant, to the millisecond, then by URI. */
export function byTime(a: Dated, b: Dated): number {
  return Date.parse(a.createdAt) - Date.parse(b.createdAt) || byCodeUnit(a.uri, b.uri);
}
