import type { VNode } from "preact";
import {
  AtSign,
  Check,
  CircleHelp,
  CirclePause,
  CircleX,
  Eye,
  Inbox,
  UserRound,
} from "lucide-preact";
import type { InboxItem } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import { typeTitle } from "../format.ts";
import { useRead, write } from "../live.ts";
import { useQuery } from "../query.ts";
import { href } from "../server.ts";
import { NotificationsButton } from "../shell/notifications.tsx";
import { useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { plainText } from "../text/parse.ts";
import { Button } from "../ui/button.tsx";
import { Empty, Notice, Page, Pending } from "../ui/layout.tsx";
import { Time } from "../ui/people.tsx";
import { Badge, Mark, type Status } from "../ui/status.tsx";
import { MessageForm } from "../work/message-form.tsx";
import { Message } from "../work/message.tsx";
import { LEASE_POLL_MS, RequestCard } from "../work/request.tsx";
import { UnitCard } from "../work/unit.tsx";

const KINDS: Record<InboxItem["kind"], Status> = {
  question: ["Question", "red", CircleHelp],
  review: ["To review", "blue", Eye],
  failure: ["Failure", "red", CircleX],
  assigned: ["Assigned to you", "violet", UserRound],
  held: ["Held", "amber", CirclePause],
  mention: ["Mention", "violet", AtSign],
  missed: ["Not delivered", "red", CircleX],
};

const keyOf = ({ kind, subject }: InboxItem): string => `${kind}-${subject.id}`;

/** Unless it quotes a message, a summary starts with a type's name or a plain word. */
export function summaryOf({ kind, summary }: InboxItem): string {
  const quoted = ["question", "mention", "missed"].includes(kind);
  return plainText(quoted ? summary : summary.replace(/^[a-z-]+/, typeTitle));
}

export function InboxPage(): VNode {
  const query = useQuery();
  const pages = query.page("pages");
  const { data, error } = useRead("inboxPages", { pages });
  if (!data) return <Pending error={error} />;
  if (data.items.length === 0) {
    return (
      <Page title="Inbox" actions={<NotificationsButton />}>
        <Empty icon={Inbox} title="Nothing waits on you">
          <p>Questions from agents, work to review, failed checks and mentions arrive here.</p>
          <a class="button primary" href={href("/goals")}>Go to the goals</a>
        </Empty>
      </Page>
    );
  }
  const chosen = data.items.find((item) => keyOf(item) === query.get("item"));
  const shown = chosen ?? data.items[0];
  // Starting on an item keeps it in view when newer ones arrive.
  const hold = (): void => void (chosen || query.set({ item: keyOf(shown) }));
  return (
    <Page title="Inbox" actions={<NotificationsButton />}>
      <div class={`panes ${chosen ? "chosen" : ""}`}>
        <div class="pane-list" role="group" aria-label="Waiting on you">
          {data.items.map((item) => (
            <a
              key={keyOf(item)}
              class="inbox-item"
              data-row
              href={query.with({ item: keyOf(item), artifact: undefined, from: undefined })}
              aria-current={item === shown ? "true" : undefined}
            >
              <Mark of={KINDS[item.kind]} />
              <b class="clip">{item.targetTitle}</b>
              <Time at={item.subject.createdAt} />
              <span class="muted clip">{summaryOf(item)}</span>
            </a>
          ))}
          {data.more && (
            <div class="more">
              <a class="button quiet" href={query.with({ pages: String(pages + 1) })}>Show more</a>
            </div>
          )}
        </div>
        <div class="pane-detail" onFocusIn={hold}>
          <Detail key={keyOf(shown)} item={shown} />
        </div>
      </div>
    </Page>
  );
}

function Detail({ item: { kind, key, subject, targetTitle } }: { item: InboxItem }): VNode {
  const { me } = useSpace();
  const { data, error } = useRead("subject", { uri: subject.uri }, LEASE_POLL_MS);
  const { request, unit, artifact, message, goal } = data ?? {};
  const asked = kind === "question";
  return (
    <div class="column">
      <a class="button quiet phone-only" href={href("/inbox")}>Back to the inbox</a>
      <div class="row wrap">
        <h2 class="title grow">
          <a href={href(`/go?to=${subject.id}`)}>{targetTitle}</a>
        </h2>
        <Badge of={KINDS[kind]} />
        {key && me && (
          <Button
            icon={Check}
            hotkey="e"
            onClick={() => write("dismissItem", { item: subject.uri })}
          >
            Dismiss
          </Button>
        )}
      </div>
      {error && <Notice tone="red" text={error} />}
      {goal && (
        <div class="card post">
          <Markdown text={goal.body} />
        </div>
      )}
      {request && <RequestCard request={request} />}
      {unit && <UnitCard unit={unit} version={artifact} expanded />}
      {message && (
        <div class="card post">
          <Message message={message} />
        </div>
      )}
      {message && !request && me && (
        <MessageForm
          action={asked ? "Answer" : "Reply"}
          placeholder={asked ? "Your answer sets the agent going again" : "Write a reply"}
          hotkey="m"
          to={{ parent: formatRef(message) }}
        />
      )}
    </div>
  );
}
