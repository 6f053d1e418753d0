import type { InboxItem, SpaceView } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import { siteLink } from "../site-link.ts";
import { clip, safeLine } from "../text/terminal.ts";

const MAX_NAME_LENGTH = 100;

const HEADLINES: Record<string, string | undefined> = {
  question: "An agent has a question",
  review: "Work to review",
  failure: "Something failed",
  assigned: "A request is assigned to you",
  held: "A request is held",
  mention: "You were mentioned",
  missed: "No agent read your message",
};

/** One item of a person's inbox, as it is sent. It is the JSON of a webhook and of a command. */
export interface Notification {
  /** The same each time that this item is sent. */
  id: string;
  kind: InboxItem["kind"] | "test";
  /** An earlier try may have arrived. */
  repeat: boolean;
  /** One line each. Both hold other people's text. */
  title: string;
  body: string;
  /** The short ids of its space and of the record to act on. */
  space?: string;
  subject?: string;
  /** Its page, if the space has a hosted site. */
  url?: string;
  /** Absent if the space's text is withheld. */
  item?: InboxItem;
}

export const TEST: Omit<Notification, "id"> = {
  kind: "test",
  repeat: false,
  title: "Radial can reach you here",
  body: "What enters your inbox will arrive like this.",
};

/** A version that fails a second time is a new item, and a reworded one is not. */
export function keyOf({ did, kind, subject, key = "" }: InboxItem): string {
  return `${did} ${kind} ${subject.uri} ${key}`;
}

export function notificationOf(
  space: SpaceView,
  item: InboxItem,
  { from, withheld = false, repeat = false }: {
    from: string;
    withheld?: boolean;
    repeat?: boolean;
  },
): Notification {
  const { kind, subject, targetTitle, summary } = item;
  const headline = (HEADLINES[kind] ?? "Something waits on you") +
    (repeat ? " (may be a repeat)" : "");
  const known = { id: derivedKey(keyOf(item)), kind, repeat, space: space.id, subject: subject.id };
  if (withheld) {
    const body = `In a private space. See: radial inbox --space ${space.id}`;
    return { ...known, title: headline, body };
  }
  const [place, author, name] = [targetTitle, from, space.name]
    .map((text) => clip(text, MAX_NAME_LENGTH));
  const body = safeLine(`${summary} (${author} in ${name}, ${subject.id})`);
  const url = space.site && siteLink(space.site, space.uri, `/go?to=${subject.id}`);
  return { ...known, title: safeLine(`${headline}: ${place}`), body, url, item };
}

/** For a reader that takes `<` for the start of a tag or a mention. */
export function withoutMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
