import type { ComponentChildren, VNode } from "preact";
import { CircleHelp, CornerDownRight, Pencil } from "lucide-preact";
import { describePlace } from "../../core/change/wording.ts";
import type { MessageRow } from "../../core/operations/pages/rows.ts";
import { searchOf } from "../query.ts";
import { href } from "../server.ts";
import { useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { mentionsIn } from "../text/mentions.ts";
import { plainText } from "../text/parse.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Avatar, Cost, Name, Time } from "../ui/people.tsx";
import { Badge, DELIVERIES, REQUESTS } from "../ui/status.tsx";
import { EditMessageForm } from "./message-form.tsx";

interface MessageProps {
  message: MessageRow;
  /** Show which message it replies to. */
  quoting?: boolean;
  actions?: ComponentChildren;
}

export function Message({ message, quoting, actions }: MessageProps): VNode {
  const { id, author, createdAt, body, flags, inReplyTo, question, about, mentions } = message;
  const { place, comment } = message;
  const space = useSpace();
  const named = mentions.length > 0 ? mentionsIn(space, body) : [];
  const unnamed = mentions.filter((did) => !named.includes(did));
  return (
    <div class="message">
      <Avatar did={author} />
      <div class="message-head">
        <Name did={author} />
        <a href={href(`/go?to=${id}`)}>
          <Time at={createdAt} />
        </a>
        {message.editedAt && (
          <span class="muted" title={new Date(message.editedAt).toString()}>edited</span>
        )}
        {flags.includes("question") && !flags.includes("declined") && (
          <Badge of={["Question", flags.includes("unanswered") ? "red" : "grey", CircleHelp]} />
        )}
        {flags.includes("declined") && <Badge of={REQUESTS.declined} />}
        {flags.filter((flag) => flag in DELIVERIES).map((flag) => (
          <Badge key={flag} of={DELIVERIES[flag as keyof typeof DELIVERIES]} />
        ))}
        {about && (
          <a
            class="muted"
            href={href(
              place || comment
                ? `/review/${about.id}${searchOf({ file: place?.path })}`
                : `/go?to=${about.id}`,
            )}
          >
            on {comment && "a comment on "}
            {about.type} v{about.version}
            {place && <bdi>, {describePlace(place)}</bdi>}
          </a>
        )}
        <Cost {...message} />
        <div class="message-actions">
          {author === space.me?.did && !message.answers && (
            <DialogButton look="quiet" icon={Pencil} title="Edit the message">
              {(close) => <EditMessageForm message={message} onClose={close} />}
            </DialogButton>
          )}
          {actions}
        </div>
      </div>
      <div class="message-body">
        {quoting && inReplyTo && (
          <a class="quote muted" href={href(`/go?to=${inReplyTo.id}`)}>
            <CornerDownRight />
            <Name did={inReplyTo.author} />
            <span class="clip">{plainText(inReplyTo.excerpt)}</span>
          </a>
        )}
        {question && (
          <blockquote class="asked">
            <p class="row tight">
              <Name did={question.author} /> asked
            </p>
            <Markdown text={question.body} />
          </blockquote>
        )}
        <Markdown text={body} />
        {unnamed.length > 0 && (
          <p class="row tight wrap muted">
            For {unnamed.map((did) => <Name key={did} did={did} />)}
          </p>
        )}
      </div>
    </div>
  );
}
