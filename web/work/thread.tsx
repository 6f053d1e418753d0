import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Bot, Reply } from "lucide-preact";
import { formatRef } from "../../core/records/uri.ts";
import type { MessageRow } from "../../core/operations/pages/rows.ts";
import { useQuery } from "../query.ts";
import { under, useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Section } from "../ui/layout.tsx";
import { MessageForm, useMessageDraft } from "./message-form.tsx";
import { Message } from "./message.tsx";
import { AskForm, type Target } from "./request-form.tsx";

/** One page of messages. A reply sits under the start of its exchange if that is on the page. */
export function Thread({ target }: { target: Target }): VNode {
  const { me } = useSpace();
  const query = useQuery();
  const { messages, page, pages, total } = target.thread;
  const shown = new Set(messages.map(({ uri }) => uri));
  const exchanges = Map.groupBy(
    messages,
    ({ uri, root }) => root && shown.has(root.uri) ? root.uri : uri,
  );
  const toPage = (to: number): string =>
    query.with({ page: to > 1 ? String(to) : undefined, message: undefined });
  const start = useRef<HTMLDivElement>(null);
  const lastPage = useRef(page);
  useEffect(() => {
    const newer = page < lastPage.current && !query.get("message");
    lastPage.current = page;
    if (newer) start.current?.scrollIntoView();
  }, [page]);
  const askable = me !== undefined && target.goal?.state !== "ended";
  const ask = askable && (
    <DialogButton look="quiet" icon={Bot} text="Ask an agent" title="Ask an agent" hotkey="a">
      {(close) => <AskForm target={target.uri} type="answer" onClose={close} />}
    </DialogButton>
  );
  return (
    <Section title="Thread" count={total} actions={ask}>
      {total === 0 && (
        <p class="hint">
          No messages yet. What you write here is read by the team, and by agents on their next
          turn.
        </p>
      )}
      {page < pages && (
        <div ref={start} class="more">
          <a class="button quiet" href={toPage(page + 1)}>Older messages</a>
        </div>
      )}
      {[...exchanges].map(([root, exchange]) => (
        <div key={root} class="card exchange">
          {exchange.map((message, at) => (
            <Post
              key={message.uri}
              message={message}
              quoting={at === 0 ||
                message.parent?.uri !== root && message.parent?.uri !== exchange[at - 1].uri}
              onNewest={page === 1}
              askIn={askable ? target.uri : undefined}
            />
          ))}
        </div>
      ))}
      {page > 1 && (
        <div class="more">
          <a class="button quiet" href={toPage(page - 1)}>Newer messages</a>
        </div>
      )}
      {me && (
        <MessageForm
          action="Comment"
          placeholder="Write a message, with @ to mention someone"
          hotkey="m"
          to={under(target.uri)}
          onSent={() => query.set({ page: undefined, message: undefined })}
        />
      )}
    </Section>
  );
}

function Post(
  { message, quoting, askIn, onNewest }: {
    message: MessageRow;
    quoting: boolean;
    askIn?: string;
    onNewest: boolean;
  },
): VNode {
  const { me } = useSpace();
  const query = useQuery();
  const to = { parent: formatRef(message) };
  const { dirty } = useMessageDraft(to);
  const [replying, setReplying] = useState(dirty);
  const linked = query.get("message") === message.id;
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => void (linked && ref.current?.scrollIntoView({ block: "center" })), [linked]);
  const actions = me && (
    <>
      {askIn && (
        <DialogButton look="quiet" icon={Bot} title="Have an agent answer this">
          {(close) => <AskForm target={askIn} type="answer" subject={message} onClose={close} />}
        </DialogButton>
      )}
      <Button look="quiet" icon={Reply} label="Reply" onClick={() => setReplying(true)} />
    </>
  );
  return (
    <div ref={ref} class={`post ${linked ? "linked" : ""}`}>
      <Message message={message} quoting={quoting} actions={actions} />
      {me && replying && (
        <MessageForm
          action="Send reply"
          placeholder="Write a reply"
          to={to}
          onSent={(id) => onNewest || query.set({ page: undefined, message: id })}
          onClose={() => setReplying(false)}
        />
      )}
    </div>
  );
}
