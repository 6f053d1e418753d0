import type { Kind, Ref } from "./types.ts";

export const NAMESPACE = "com.disnetdev.radial.";

export function collectionOf(kind: Kind): string {
  return NAMESPACE + kind;
}

export function recordUri(did: string, kind: Kind, rkey: string): string {
  return `at://${did}/${collectionOf(kind)}/${rkey}`;
}

/** The parts of a record's URI. It checks nothing: text from outside goes through `parseRef`. */
export function splitUri(uri: string): { did: string; collection: string; rkey: string } {
  const [did = "", collection = "", rkey = ""] = uri.slice("at://".length).split("/");
  return { did, collection, rkey };
}

/** The name of the Radial collection that a URI points into, if it points into one. */
export function kindOf(uri: string): string | undefined {
  const { collection } = splitUri(uri);
  return collection.startsWith(NAMESPACE) ? collection.slice(NAMESPACE.length) : undefined;
}

export function formatRef(ref: Ref): string {
  return `${ref.uri}#${ref.cid}`;
}

/** Only the pin of something that carries one. */
export function pin({ uri, cid }: Ref): Ref {
  return { uri, cid };
}

export function sameRef(a: Ref | undefined, b: Ref | undefined): boolean {
  return a !== undefined && a.uri === b?.uri && a.cid === b.cid;
}
