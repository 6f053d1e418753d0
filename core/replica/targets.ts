// The goals and projects that a process has folded lately.
import { mapByUri, type SpaceRules } from "../fold/folding.ts";
import type { MessageView, TargetView } from "../fold/views.ts";
import { sharedUri } from "../records/imported.ts";
import type { Database } from "../sqlite.ts";
import { foldPartition } from "./refold.ts";
import { LATEST_MESSAGES, readForFold, readOutlines } from "./remarks.ts";
import { lastSeq } from "./store.ts";
import type { Texts } from "./texts.ts";

const CACHED_TARGETS = 16;

/** What the fold of a long thread had of it. Its `messages` fold the rest when they are read. */
const partial = new WeakMap<TargetView, { messages: MessageView[]; total: number }>();
const byUri = new WeakMap<MessageView[], Map<string, MessageView>>();

/** Those that come at no further cost: the latest, and some by each author. */
export function foldedMessages(target: TargetView): MessageView[] {
  return (partial.get(target) ?? target).messages;
}

export function latestMessages(
  target: TargetView,
  limit: number,
): { messages: MessageView[]; total: number } {
  const known = limit <= LATEST_MESSAGES ? partial.get(target) : undefined;
  const { messages } = known ?? target;
  return { messages: messages.slice(-limit), total: known?.total ?? messages.length };
}

export function messageIn(target: TargetView, uri: string): MessageView | undefined {
  const among = (messages: MessageView[]): MessageView | undefined => {
    if (!byUri.has(messages)) byUri.set(messages, mapByUri(messages));
    return byUri.get(messages)!.get(uri);
  };
  return among(foldedMessages(target)) ?? among(target.messages);
}

export class Targets {
  readonly #cache = new Map<
    string,
    { seq: number; parts: string[]; stamp: string; view?: TargetView }
  >();

  constructor(private readonly db: Database, private readonly texts: Texts) {}

  clear(): void {
    this.#cache.clear();
  }

  get(rules: SpaceRules, named: string): TargetView | undefined {
    const uri = sharedUri(rules.view.uri, named);
    const seq = lastSeq(this.db);
    let cached = this.#cache.get(uri);
    // The stamp costs a pass over the partition, so it is taken only if anything has changed.
    if (cached?.seq !== seq) {
      if (cached && cached.stamp === this.#stampOf(cached.parts)) cached.seq = seq;
      else {
        const stamp = this.#stampOf([uri]);
        const { view, others } = this.#fold(rules, uri);
        // Another process may have written to the others since they were read.
        const whole = others.length > 0 && lastSeq(this.db) === seq;
        const parts = [uri, ...others];
        cached = { seq, view, parts, stamp: whole ? this.#stampOf(parts) : stamp };
      }
    }
    this.#cache.delete(uri);
    this.#cache.set(uri, cached!);
    const [oldest] = this.#cache.keys();
    if (this.#cache.size > CACHED_TARGETS) this.#cache.delete(oldest);
    return cached!.view;
  }

  #fold(rules: SpaceRules, uri: string): { view?: TargetView; others: string[] } {
    const { db, texts } = this;
    const members = rules.roster.dids();
    const reading = readForFold(db, [uri], members).get(uri)!;
    const { view, others } = foldPartition(db, rules, uri, reading);
    if (view) texts.attach(view);
    if (!view || reading.omitted === 0) return { view, others };

    const { messages } = view;
    partial.set(view, { messages, total: messages.length + reading.omitted });
    const foldThread = (): MessageView[] => {
      const records = readOutlines(db, [uri], members);
      const whole = foldPartition(db, rules, uri, { records, omitted: 0 }).view;
      return whole ? texts.attach(whole.messages) : messages;
    };
    let thread: MessageView[] | undefined;
    Object.defineProperty(view, "messages", { get: () => thread ??= foldThread() });
    return { view, others };
  }

  #stampOf(parts: string[]): string {
    return this.db.get<{ stamp: string }>(
      `SELECT count(*) || ' ' || total(seq) AS stamp FROM records
       WHERE part IN (SELECT value FROM json_each(?))`,
      [JSON.stringify(parts)],
    )!.stamp;
  }
}
