// Guests' comments that nobody has blessed: writing one, finding them, and blessing one.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { BadgeCheck, LogIn } from "lucide-preact";
import { formatRef } from "../../core/records/uri.ts";
import { useRead, write } from "../live.ts";
import { searchOf, useQuery } from "../query.ts";
import { ask, href, type OutputOf, site } from "../server.ts";
import { useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, useDraft } from "../ui/form.tsx";
import { CommandLine, Notice, Some } from "../ui/layout.tsx";
import { Avatar, Name, Time } from "../ui/people.tsx";

const FIND_POLL_MS = 15_000;

type Comment = OutputOf<"guestComment">;

export function GuestComment({ guest, guestName, body, children }: {
  guest: string;
  guestName: string;
  body: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="card guest post">
      <div class="message">
        <Avatar did={guest} name={guestName} />
        <div class="message-head">
          <Name did={guest} name={guestName} />
          <span class="badge grey">Guest</span>
          {children}
        </div>
        <div class="message-body">
          <Markdown text={body} />
        </div>
      </div>
    </div>
  );
}

/** The comment that the page's link names and, for a member, those that can be found. */
export function Unblessed({ goal }: { goal: string }): VNode {
  const { me } = useSpace();
  const linked = useQuery().get("comment");
  const { data, error } = useRead("unblessedComments", { goal, linked }, FIND_POLL_MS);
  return (
    <>
      {[error, ...data?.failures ?? []].map((text) =>
        text && <Notice key={text} tone="amber" text={text} />
      )}
      <Some of={data?.comments ?? []}>
        {(comment) => (
          <div key={comment.uri} ref={comment.uri === linked ? reveal : undefined}>
            <GuestComment {...comment}>
              <span class="muted">not blessed</span>
              <Time at={comment.createdAt} />
              <div class="grow" />
              {me && (
                <DialogButton
                  look="quiet"
                  icon={BadgeCheck}
                  text="Bless"
                  title="Bless this comment"
                >
                  {(close) => <BlessForm goal={goal} shown={comment} onClose={close} />}
                </DialogButton>
              )}
            </GuestComment>
          </div>
        )}
      </Some>
    </>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "center" });
}

/** For someone who is not a member, where an admin invites comments. */
export function Invitation({ goal }: { goal: { uri: string; id: string } }): VNode {
  const { me, viewer } = useSpace();
  const query = useQuery();
  const draft = useDraft(`guest ${goal.uri}`, { body: "" });
  const [posted, setPosted] = useState<string>();
  if (site && !viewer) {
    return (
      <p>
        <Button icon={LogIn} onClick={site.signIn}>Sign in to comment</Button>
      </p>
    );
  }
  const linkTo = (comment?: string): string =>
    new URL(href(`/goals/${goal.id}${searchOf({ comment })}`), location.href).href;
  if (me || !viewer) {
    return (
      <>
        <p class="hint">
          Anyone with an atproto account can comment{site
            ? " from this link:"
            : ", and send a member the URI that this prints:"}
        </p>
        <CommandLine text={site ? linkTo() : `radial comment post --goal ${goal.uri} --body '…'`} />
      </>
    );
  }
  const post = async (): Promise<void> => {
    const { uri } = await write("postComment", { goal: goal.uri, ...draft.values });
    setPosted(uri);
    query.set({ comment: uri });
  };
  return (
    <>
      {posted && (
        <>
          <p class="hint" role="status">
            Your comment is posted. Send this to a member, who can bless it:
          </p>
          <CommandLine text={site ? linkTo(posted) : posted} />
        </>
      )}
      <Form name="Comment as a guest" action="Comment" draft={draft} onSubmit={post}>
        <Field label="Your comment" hint="It is public, and is kept in your own account.">
          <textarea required rows={4} {...draft.field("body")} />
        </Field>
      </Form>
    </>
  );
}

/** With no comment `shown`, it first asks for one. */
export function BlessForm(
  { goal, shown, onClose }: { goal: string; shown?: Comment; onClose(): void },
): VNode {
  const draft = useDraft(`bless ${goal}`, { comment: "" });
  const [seen, setSeen] = useState(shown);
  if (!seen) {
    const { comment: typed } = draft.values;
    const comment = new URLSearchParams(/\?.*/.exec(typed)?.[0]).get("comment") ?? typed;
    const preview = async (): Promise<void> =>
      setSeen(await ask("guestComment", { goal, comment }));
    return (
      <Form key="preview" name="Preview a comment" action="Preview" onSubmit={preview}>
        <Field label="Comment URI" hint="Or its link. It is read from the guest's own repo.">
          <input
            required
            placeholder="at://did:plc:…/com.disnetdev.radial.message/…"
            {...draft.field("comment")}
          />
        </Field>
      </Form>
    );
  }
  // The version that was previewed is pinned, so a rewrite in between is refused.
  const submit = (): Promise<unknown> => write("blessComment", { goal, comment: formatRef(seen) });
  return (
    <Form
      key="bless"
      name="Bless a comment"
      action="Bless"
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <GuestComment {...seen} guestName={(shown ?? seen).guestName}>
        <Time at={seen.createdAt} />
      </GuestComment>
      <details>
        <summary class="muted">Exact text, as agents will read it</summary>
        <pre class="code" tabIndex={0}>{seen.body}</pre>
      </details>
      <Notice
        tone="amber"
        text="Blessing signs a copy of this text and puts it in front of every agent on this goal."
      />
    </Form>
  );
}
