// Notifiers that post to a URL. Each request is signed as the Standard Webhooks specification says.
import { Buffer } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { unescape } from "node:querystring";
import { UsageError } from "../errors.ts";
import { request } from "../identity/http.ts";
import { type Notification, withoutMarkup } from "./notification.ts";
import type { Notifier } from "./notifier.ts";

const SECRET_PREFIX = "whsec_";
const SECRET_BYTES = 32;

export interface Webhook {
  url: string;
  secret: string;
}

interface Post {
  body: string;
  headers?: Record<string, string>;
  query?: Record<string, string>;
}

function posting(form: (notification: Notification) => Post): Notifier<Webhook> {
  return {
    configure(words) {
      const url = words.length === 1 && URL.parse(words[0].trim());
      if (!url || !/^https?:$/.test(url.protocol)) {
        throw new UsageError(
          "that is not one URL; give the one to post to, starting with https://",
        );
      }
      return {
        url: url.href,
        secret: SECRET_PREFIX + randomBytes(SECRET_BYTES).toString("base64"),
      };
    },
    // The path is often all that it takes to post there.
    describe: ({ url }) => `${new URL(url).origin}/…`,
    async send(settings, notification, signal) {
      const { body, headers = {}, query = {} } = form(notification);
      const url = new URL(settings.url);
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
      if (url.username || url.password) {
        headers.authorization = `Basic ${base64(unescape(`${url.username}:${url.password}`))}`;
        url.username = url.password = "";
      }
      const signed = signature(settings.secret, notification.id, body);
      await request(url, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers, ...signed },
        body,
        trusted: true,
        signal,
      });
    },
  };
}

function signature(secret: string, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  const digest = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": `v1,${digest}` };
}

const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** Servers that copy Slack's form read a bare `@channel`, so an unseen space follows each `@`. */
function chatLines({ title, body, url }: Notification, escape: (text: string) => string): string {
  const text = escape(`${title}\n${body}`).replaceAll("@", "@\u200b");
  return url ? `${text}\n${url}` : text;
}

export const webhook: Notifier<Webhook> = posting((notification) => ({
  body: JSON.stringify(notification),
}));

export const slack: Notifier<Webhook> = posting((notification) => ({
  body: JSON.stringify({
    text: chatLines(notification, withoutMarkup),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  }),
}));

const DISCORD_SUPPRESS_EMBEDS = 4;

export const discord: Notifier<Webhook> = posting((notification) => ({
  body: JSON.stringify({
    content: chatLines(notification, (text) => text.replace(/[\\*_~`|<>[\]#]/g, "\\$&")),
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  }),
  // Otherwise Discord answers before it knows whether the message was saved.
  query: { wait: "true" },
}));

export const ntfy: Notifier<Webhook> = posting(({ title, body, url }) => ({
  body,
  headers: {
    "content-type": "text/plain; charset=utf-8",
    title: `=?UTF-8?B?${base64(title)}?=`,
    ...url && { click: url },
  },
}));
