import { derivedKey } from "../records/id.ts";

const TID_LENGTH = 13;
/** The values of a TID's first letter that leave its top bit clear. */
const FIRST_LETTERS = "234567ab";

/**
 * The record key of an issue's goal, which has the form of a TID. It is the same in every member's
 * repo, so an import finds the earlier ones, and a write that is repeated makes one record.
 */
export function goalKeyOf(space: string, issue: string): string {
  const letters = derivedKey("issue", space, issue);
  return FIRST_LETTERS[letters.charCodeAt(0) % FIRST_LETTERS.length] + letters.slice(1, TID_LENGTH);
}
