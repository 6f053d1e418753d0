// A mention waits until the member answers that very record, or dismisses it. If Ann names Ben in two
// messages and he replies to one, the other still waits.
import type { Records, Ref } from "../records/types.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { gistOf } from "./outline.ts";
import { entryOf } from "./partition.ts";
import { artifactsOf } from "./units.ts";
import type { Entry, TargetView } from "./views.ts";

/** For one person in one thread. A record names up to 50, so without it the inbox outgrows them. */
const MAX_MENTIONS = 20;

export interface Mention {
  did: string;
  about: Entry;
  text: string;
}

/** The latest first. */
export function openMentions(
  { partition, rules: { roster }, ended, worded }: Folding,
  { requests, units, messages }: Pick<TargetView, "requests" | "units" | "messages">,
  settled: (did: string, about: Entry) => boolean,
): Mention[] {
  const naming = partition.all().filter(({ value }) => "mentions" in value);
  if (naming.length === 0) return [];
  const artifacts = artifactsOf(units);
  const reviews = artifacts.flatMap(({ reviews }) => reviews);
  const wanted = requests.filter(({ state }) => state !== "retracted");
  const goals = worded ? [worded.record] : [];
  const counted = mapByUri<Ref>([...goals, ...wanted, ...artifacts, ...reviews, ...messages]);
  const answered = new Set([
    ...messages.map(({ author, parent }) => `${author} ${parent?.uri}`),
    ...reviews.map(({ author, subject }) => `${author} ${subject.uri}`),
    ...artifacts.map(({ author, request }) => `${author} ${request.uri}`),
  ]);
  const counts = new Map<string, number>();

  return naming.reverse().flatMap((record) => {
    // What a daemon says of a request is of no use once the goal has ended.
    if (!counted.has(record.uri) || ended && roster.isAgent(record.did)) return [];
    const { mentions, body = "" } = record.value as { mentions: string[]; body?: string };
    const findings = record.kind === "review" && (record.value as Records["review"]).findings || [];
    const about = record === worded?.record ? worded.about : entryOf(record);
    return [...new Set(mentions)].flatMap((did) => {
      const count = counts.get(did) ?? 0;
      if (count === MAX_MENTIONS || did === record.did || !roster.member(did)) return [];
      if (answered.has(`${did} ${about.uri}`) || settled(did, about)) return [];
      counts.set(did, count + 1);
      const lines = [body, ...findings.map((it) => it.body)].map(gistOf).join("\n").split("\n");
      const line = record.kind !== "message" && lines.find((it) => it.includes("@"));
      return { did, about, text: line || gistOf(body) };
    });
  });
}
