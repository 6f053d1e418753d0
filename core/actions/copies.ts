// Which of a departing member's records stay, and the records that keep them. See fold/former.ts.
import type { Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { partitionOf, SPACE_PARTITION } from "../fold/partition.ts";
import type { Kind, Records, Ref, Stored } from "../records/types.ts";
import { splitUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { draft, MAX_RECORD_BYTES, now } from "./write.ts";

/** The lexicon's bound, and what a page needs besides its copies. */
const MAX_COPIES_PER_PAGE = 5000;
const PAGE_OVERHEAD_BYTES = 5000;

const WORK: Kind[] = ["artifactRequest", "ask", "artifact", "review", "message", "blessComment"];

/** Those of one author's records without which somebody else's would vanish. */
export function foundationsAmong(index: SpaceIndex, did: string, own: Stored[]): Stored[] {
  const projects = own.filter(({ kind }) => kind === "project").map(({ uri }) => uri);
  const others = index.records([
    ...new Set([SPACE_PARTITION, ...own.map(partitionOf), ...projects]),
  ])
    .filter((record) => record.did !== did);
  const needed = new Set<string | undefined>();
  for (const record of others.filter(({ kind }) => WORK.includes(kind))) {
    const { request, answers, under, after, waitsOn = [] } = record.value as
      & Partial<Record<"request" | "answers" | "under", Ref>>
      & Pick<Records["artifactRequest"], "after" | "waitsOn">;
    needed.add(partitionOf(record)).add(request?.uri).add(answers?.uri).add(under?.uri).add(after);
    for (const { request } of waitsOn) needed.add(request);
  }
  const stays = ({ author, uri }: { author: string; uri: string }): boolean =>
    author !== did || needed.has(uri);
  for (const project of projects) {
    if (index.goals({ project, state: "all" }).some(stays)) needed.add(project);
  }

  const isType = ({ kind }: Stored): boolean => kind === "artifactType" || kind === "codeType";
  const byAdmin = (record: Stored): boolean => index.member(record.did)?.role === "admin";
  const defined = new Set(
    others.filter(isType).filter(byAdmin).map(({ value }) => Reflect.get(value, "name")),
  );
  for (const { name, uri, author } of index.space().types) {
    const alone = author === did && !defined.has(name);
    if (alone && index.requests({ type: name }).some(stays)) needed.add(uri);
  }
  return own.filter(({ uri, kind, value }) => {
    if (kind === "goal") return needed.has(partitionOf({ uri, kind, value }));
    // Without its ask, a turn that has been taken could be asked for again.
    if (kind === "ask") return true;
    if (kind !== "editProject") return needed.has(uri);
    const { project } = value as Records["editProject"];
    return projects.includes(project) && needed.has(project);
  });
}

/** Each fills a write of its own. */
export function draftCopies(space: string, subject: string, records: Stored[]): Write[] {
  const encoder = new TextEncoder();
  return [...Map.groupBy(records, ({ kind }) => kind)].flatMap(([kind, ofKind]) => {
    const pages: Records["recordCopies"]["records"][] = [];
    let room = 0;
    for (const { uri, cid, value } of ofKind) {
      const copy = { rkey: splitUri(uri).rkey, cid, json: JSON.stringify(value) };
      const bytes = encoder.encode(JSON.stringify(copy)).length + 1;
      if (bytes > room || pages.at(-1)!.length === MAX_COPIES_PER_PAGE) {
        pages.push([]);
        room = MAX_RECORD_BYTES - PAGE_OVERHEAD_BYTES;
      }
      if (bytes > room) {
        throw new RadialError(`${uri} is too large to copy; have its author shorten or delete it`);
      }
      pages.at(-1)!.push(copy);
      room -= bytes;
    }
    return pages.map((records) =>
      draft("recordCopies", { space, subject, kind, records, createdAt: now() })
    );
  });
}
