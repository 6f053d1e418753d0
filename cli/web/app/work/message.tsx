import type { ComponentChildren, VNode } from "preact";
import { CircleHelp, CornerDownRight } from "lucide-preact";
import type { MessageRow } from "../../api/rows.ts";
import { href } from "../server.ts";
import { Markdown } from "../text/markdown.tsx";
import { Avatar, Cost, Name, Time } from "../ui/people.tsx";
import { Badge, REQUESTS } from "../ui/status.tsx";

interface MessageProps {
  message: MessageRow;
  /** Show which message it replies to. */
  quoting?: boolean;
  actions?: ComponentChildren;
}

export function Message({ message, quoting, actions }: MessageProps): VNode {
  const { id, author, createdAt, body, flags, inReplyTo, about, mentions } = message;
  const unnamed = mentions.length > 0 && !body.includes("@");
  return (
    <div class="message">
      <Avatar did={author} />
      <div class="message-head">
        <Name did={author} />
        <a href={href(`/go?to=${id}`)}>
          <Time at={createdAt} />
        </a>
        {flags.includes("question") && !flags.includes("declined") && (
          <Badge of={["Question", flags.includes("unanswered") ? "red" : "grey", CircleHelp]} />
        )}
        {flags.includes("declined") && <Badge of={REQUESTS.declined} />}
        {about && (
          <a class="muted" href={href(`/go?to=${about.id}`)}>on {about.type} v{about.version}</a>
        )}
        <Cost {...message} />
        <div class="message-actions">{actions}</div>
      </div>
      <div class="message-body">
        {quoting && inReplyTo && (
          <a class="quote muted" href={href(`/go?to=${inReplyTo.id}`)}>
            <CornerDownRight />
            <Name did={inReplyTo.author} />
            <span class="clip">{inReplyTo.excerpt}</span>
          </a>
        )}
        <Markdown text={body} />
        {unnamed && (
          <p class="row tight wrap muted">
            For {mentions.map((did) => <Name key={did} did={did} />)}
          </p>
        )}
      </div>
    </div>
  );
}
