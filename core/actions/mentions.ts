// The fold cannot look a handle up, so a record lists the DIDs of those whom its text names.
import type { Actor, Bus, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Kind } from "../records/types.ts";
import { recordUri } from "../records/uri.ts";
import { names, splitMentions } from "../text/mentions.ts";

const MAX_MENTIONS = 50;
const NAMING: Kind[] = ["goal", "editGoal", "artifactRequest", "artifact", "review", "message"];

/** How a writer knows the members. One that has neither, as a daemon, mentions nobody by text. */
export interface Naming {
  nameOf?(did: string): string;
  learnNames?(dids: string[]): Promise<void>;
}

type Writer = Naming & { bus: Bus; actor: Actor };

interface Worded {
  body?: string;
  findings?: { body: string }[];
  mentions?: string[];
}

/** On a rewrite, those whom only the earlier text named are dropped. */
export async function withMentions(writer: Writer, record: Write): Promise<Write> {
  if (!NAMING.includes(record.kind)) return record;
  const { mentions: given = [], ...value } = record.value as Worded;
  const uri = recordUri(writer.actor.did, record.kind, record.rkey);
  const earlier = record.mode === "put" && writer.bus.replica.record(uri)?.value as Worded;
  const outdated = earlier ? await namedIn(writer, earlier) : [];
  const kept = given.filter((did) => !outdated.includes(did));
  const mentions = [...new Set([...kept, ...await namedIn(writer, value)])];
  if (mentions.length > MAX_MENTIONS) {
    throw new RadialError(`it mentions ${mentions.length} members; name at most ${MAX_MENTIONS}`);
  }
  return { ...record, value: { ...value, ...mentions.length > 0 && { mentions } } } as Write;
}

async function namedIn(writer: Writer, { body = "", findings = [] }: Worded): Promise<string[]> {
  const texts = [body, ...findings.map((it) => it.body)].filter((text) => text.includes("@"));
  if (texts.length === 0) return [];
  const { proseOf } = await import("../text/markdown.ts");
  const pieces = [...new Set(texts.flatMap(proseOf).flatMap(splitMentions))]
    .filter((piece) => piece.startsWith("@"));
  if (pieces.length === 0) return [];
  const dids = writer.bus.replica.index.space().members.map(({ did }) => did);
  await writer.learnNames?.(dids);
  return dids.filter((did) => {
    const name = writer.nameOf!(did);
    return pieces.some((piece) => names(piece, did, name));
  });
}
