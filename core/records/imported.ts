// An imported goal has one name, whoever imports it.
//
// Ann and Ben import an issue while their machines are apart. Each writes a goal record, with the
// same key. Both go by the URI that this key would have in the founder's repo, where there need be
// no record. So what they file under it meanwhile is under one goal when they meet.
import { derivedKey } from "./id.ts";
import { collectionOf, recordUri, splitUri } from "./uri.ts";

const TID_LENGTH = 13;
/** No clock gives a TID that starts so for two centuries. */
const MARK = "bi";

/** What the URI of every imported goal contains, and no other. */
export const IMPORTED: string = `/${collectionOf("goal")}/${MARK}`;

/** It has the form of a TID. It binds the project, so that a later record cannot move the work. */
export function goalKeyOf(project: string, issue: string): string {
  return (MARK + derivedKey("issue", project, issue)).slice(0, TID_LENGTH);
}

export function isImported(uri: string): boolean {
  return uri.includes(IMPORTED);
}

/** The URI that a record goes by, which is its own unless it is an imported goal. */
export function sharedUri(space: string, uri: string): string {
  return isImported(uri) ? recordUri(splitUri(space).did, "goal", uri.split("/").at(-1)!) : uri;
}
