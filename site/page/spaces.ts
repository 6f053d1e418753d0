// A person's spaces, which no one record lists, and founding another.
import { draftSpace, newSpaceUri, type SpaceInput } from "../../core/actions/space.ts";
import { findRecord, listRecords } from "../../core/pds/records.ts";
import { writePublic } from "../../core/pds/write.ts";
import type { Kind } from "../../core/records/types.ts";
import { collectionOf, kindOf } from "../../core/records/uri.ts";
import { accountsOf, UNSTORED } from "../accounts.ts";
import { backlinks } from "../backlinks.ts";
import { sendAsViewer } from "./viewer.ts";

/** What people write. The latest of each say which spaces they work in. */
const WRITTEN: Kind[] = ["space", "goal", "artifactRequest", "review", "message", "project"];
const MAX_GRANTS = 100;

const accounts = accountsOf(UNSTORED, sendAsViewer);

export interface FoundSpaces {
  spaces: { uri: string; name: string }[];
  /** How many private spaces they have joined. */
  closed: number;
}

/** Those that they founded, have written in or, if the site has an index, have been added to. */
export async function findSpaces(did: string): Promise<FoundSpaces> {
  await accounts.identities.document(did);
  const own = (kind: Kind) =>
    listRecords(accounts, did, collectionOf(kind), undefined, { latestOnly: true });
  const read = async (uris: string[]) =>
    (await Promise.all(uris.map((uri) => findRecord(accounts, uri).catch(() => undefined))))
      .flatMap((record) => record ?? []);
  const grants = backlinks(did, "addMember", "subject")
    .then((uris) => read(uris.slice(0, MAX_GRANTS)), () => []);
  const [joins, ...lists] = await Promise.all([own("join"), grants, ...WRITTEN.map(own)]);
  const named = new Set(lists.flat().map(({ uri, value }) => String(value.space ?? uri)));
  const spaces = await read([...named].filter((uri) => kindOf(uri) === "space"));
  return {
    spaces: spaces.map(({ uri, value }) => ({ uri, name: String(value.name) })),
    closed: joins.length,
  };
}

/** Returns the new space's URI. */
export async function foundSpace(did: string, input: SpaceInput): Promise<string> {
  const uri = newSpaceUri(did);
  await writePublic(accounts, { profile: did, did }, draftSpace(uri, input));
  return uri;
}
