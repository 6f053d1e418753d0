// Finds guests' comments, which are in repos that no member reads. The backlink index and Jetstream
// only say where to look: each comment is then read from its author's PDS.
import pLimit from "p-limit";
import type { FetchedComment } from "../../core/actions/comment.ts";
import type { Accounts } from "../../core/home.ts";
import { isDid } from "../../core/identity/syntax.ts";
import type { LiveSpace } from "../../core/live-space.ts";
import { jetstreamUrl } from "../../core/pds/jetstream.ts";
import { findRecord } from "../../core/pds/records.ts";
import { listen } from "../../core/pds/socket.ts";
import { isRecent } from "../../core/recent.ts";
import { collectionOf, recordUri, splitUri } from "../../core/records/uri.ts";
import { backlinks } from "../backlinks.ts";
import { settings } from "../settings.ts";

const MAX_COMMENTS = 50;
const READS_AT_ONCE = 6;
const INDEX_KEPT_MS = 10_000;
const COMMENT_KEPT_MS = 120_000;
/** As far back as Jetstream replays. */
const REPLAY_MS = 36 * 60 * 60_000;

const MIGRATIONS = [
  "CREATE TABLE heard_comments (uri TEXT PRIMARY KEY, goal TEXT NOT NULL, at INTEGER NOT NULL)",
];

export class CommentFinder {
  readonly #answers = new Map<string, { at: number; answer: Promise<unknown> }>();
  readonly #limit = pLimit(READS_AT_ONCE);
  #listening = false;

  constructor(
    private readonly accounts: Accounts,
    private readonly live: LiveSpace,
    private readonly signal: AbortSignal,
  ) {
    live.bus.replica.extend("comments", MIGRATIONS);
  }

  /** The latest comments that name a goal, by people who are not members. */
  async on(goal: string): Promise<FetchedComment[]> {
    const { db, index } = this.live.bus.replica;
    if (settings.jetstream && !this.#listening) this.#listen(settings.jetstream);
    const indexed = await this.#kept(goal, INDEX_KEPT_MS, () => backlinks(goal, "message", "goal"));
    const heard = db.json<string>(
      "SELECT json_quote(uri) AS json FROM heard_comments WHERE goal = ? ORDER BY at DESC",
      [goal],
    );
    const former = new Set(index.space().former.map(({ did }) => did));
    const uris = [...new Set([...heard, ...indexed])].filter((uri) => {
      const { did } = splitUri(uri);
      return !index.member(did) && !former.has(did);
    }).slice(0, MAX_COMMENTS);
    const read = (uri: string) => this.#limit(findRecord, this.accounts, uri, this.signal);
    const found = await Promise.allSettled(
      uris.map((uri) => this.#kept(uri, COMMENT_KEPT_MS, () => read(uri))),
    );
    return found.flatMap((result) => result.status === "fulfilled" && result.value || []);
  }

  /** A page reads again after every change, which must not ask these servers again. */
  #kept<T>(key: string, ms: number, ask: () => Promise<T>): Promise<T> {
    if (!isRecent(this.#answers.get(key)?.at ?? 0, ms)) {
      this.#answers.set(key, { at: Date.now(), answer: ask() });
    }
    return this.#answers.get(key)!.answer as Promise<T>;
  }

  #listen(address: string): void {
    this.#listening = true;
    const { db, index, space } = this.live.bus.replica;
    const url = jetstreamUrl(address);
    url.searchParams.set("wantedCollections", collectionOf("message"));
    void listen(url, {
      check(): Promise<void> {
        const { at } = db.get<{ at: number | null }>("SELECT max(at) AS at FROM heard_comments")!;
        url.searchParams.set("cursor", String(Math.max(at ?? 0, (Date.now() - REPLAY_MS) * 1000)));
        return Promise.resolve();
      },
      onOpen(): void {},
      onFrame: (frame) => {
        const { did, time_us: at, commit: { rkey, record, operation } } = JSON.parse(String(frame));
        const uri = recordUri(did, "message", rkey);
        if (!isDid(did) || index.member(did)) return;
        const changed = operation === "delete"
          ? db.run("DELETE FROM heard_comments WHERE uri = ?", [uri])
          : record.space === space &&
            db.run("REPLACE INTO heard_comments VALUES (?, ?, ?)", [uri, record.goal, at]);
        if (!changed) return;
        this.#answers.delete(uri);
        this.live.announce();
      },
    }, this.signal);
  }
}
