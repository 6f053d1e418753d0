// Whether a turn continues an earlier turn's conversation, and what that conversation lacks.
import { createHash } from "node:crypto";
import type { ConversationState } from "../harness/harness.ts";
import type { KeptTurn } from "../kept/store.ts";
import type { TurnJob } from "./job.ts";

/** With the new prompt. Past this a harness would soon summarise it, and a fresh start is cheaper. */
export const MAX_RESUMED_TOKENS = 160_000;
/** A provider's cache has usually lapsed, so the whole conversation counts against the budget. */
const MAX_BUDGET_SHARE = 0.25;
const CHARACTERS_PER_TOKEN = 4;

/** Stored with the conversation's files. */
export type Described = ConversationState & {
  /** Equal only for turns that may share a conversation. */
  key: string;
  /** Digests of the bundle's entries that it has been given. */
  given: string[];
};

export interface Resumption {
  from: KeptTurn;
  state: ConversationState;
  /** The bundle's entries that are new to it. */
  news: string;
}

type Job = Pick<
  TurnJob,
  "index" | "request" | "actor" | "harness" | "kept" | "limits" | "environments"
>;

/** The unit's latest conversation, if it is this turn's to continue and still fits. */
export function findResumption(job: Job, bundle: string): Resumption | undefined {
  const key = keyOf(job);
  const from = job.kept?.store.latest(({ conversation }) => conversation?.key === key);
  if (!from) return undefined;
  const { id, tokens, costMicroUsd, given } = from.conversation as unknown as Described;
  const news = bundleNews(bundle, new Set(given));
  const room = Math.min(MAX_RESUMED_TOKENS, job.limits.budget.tokens * MAX_BUDGET_SHARE);
  if (tokens + news.length / CHARACTERS_PER_TOKEN > room) return undefined;
  return { from, state: { id, tokens, costMicroUsd }, news };
}

/** What to store besides the harness's state, for a conversation that has been given `bundle`. */
export function describeFor(job: Job, bundle: string): Pick<Described, "key" | "given"> {
  return { key: keyOf(job), given: entriesOf(bundle).map(({ digest }) => digest) };
}

/**
 * A review is a unit of its own, so it never has its author's conversation. A removal takes a
 * member's words out of the bundle, and they must not live on in a conversation. One that
 * could read a forwarded key stays out of a sandbox that is promised none.
 */
function keyOf({ index, request, actor, harness, environments }: Job): string {
  const { uri, removals } = index.space();
  const { unit, type, model } = request;
  const parts = [uri, unit, type, actor.did, harness.name, model, removals.map(({ uri }) => uri)];
  return digestOf(JSON.stringify([...parts, environments.settings.credentials]));
}

/** The request, and each other entry that is not among `given`, under its section's heading. */
export function bundleNews(bundle: string, given: Set<string>): string {
  let shown = { section: "", parent: "" };
  return entriesOf(bundle).flatMap(({ section, parent, text, digest }) => {
    if (given.has(digest) && section !== "## Request") return [];
    const above = [section !== shown.section && section, parent !== shown.parent && parent]
      .filter((line) => line && !text.startsWith(line));
    shown = { section, parent };
    return [...above, text];
  }).join("\n\n");
}

/** Only Radial writes at a bundle's margin, so its headings can be trusted to divide it. */
function entriesOf(
  bundle: string,
): { section: string; parent: string; text: string; digest: string }[] {
  let [section, parent] = ["", ""];
  return bundle.split(/\n(?=#{2,4} )/).slice(1).flatMap((piece) => {
    const text = piece.trimEnd();
    const [heading] = text.split("\n", 1);
    if (text.startsWith("## ")) [section, parent] = [heading, ""];
    else if (text.startsWith("### ")) parent = heading;
    if (text === section) return [];
    return { section, parent, text, digest: digestOf(`${section}\n${parent}\n${text}`) };
  });
}

function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 16);
}
