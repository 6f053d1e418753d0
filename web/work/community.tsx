// Guests' comments. One reaches the space, and its agents, only as a copy that a member has signed.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { BadgeCheck } from "lucide-preact";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { ask, type OutputOf } from "../server.ts";
import { mayChange, useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Field, Form, useDraft } from "../ui/form.tsx";
import { CommandLine, Notice, Section, Some } from "../ui/layout.tsx";
import { Avatar, Name, Time } from "../ui/people.tsx";
import type { Target } from "./request-form.tsx";

export function Community({ target: { uri, blessings } }: { target: Target }): VNode | null {
  const space = useSpace();
  if (space.private && blessings.length === 0) return null;
  const bless = space.me && (
    <DialogButton
      look="quiet"
      icon={BadgeCheck}
      text="Bless a comment"
      title="Bless a guest's comment"
    >
      {(close) => <BlessForm goal={uri} onClose={close} />}
    </DialogButton>
  );
  return (
    <Section title="Community" count={blessings.length} actions={bless}>
      {blessings.length === 0 && (
        <p class="hint">
          A guest's comment shows here, and reaches agents, only once a member blesses it.
        </p>
      )}
      <Some of={blessings}>
        {(blessing) => (
          <GuestComment key={blessing.uri} {...blessing}>
            <span class="row tight muted">
              blessed by <Name did={blessing.author} />
            </span>
            <Time at={blessing.createdAt} />
            <div class="grow" />
            {mayChange(space, blessing) && (
              <ConfirmButton
                look="quiet"
                text="Retract blessing"
                title="Retract this blessing"
                onConfirm={() => write("retractBlessing", { blessing: blessing.uri })}
              >
                The comment leaves this page, and agents no longer read it.
              </ConfirmButton>
            )}
          </GuestComment>
        )}
      </Some>
      {space.guestComments && !space.private && (
        <>
          <p class="hint">
            Anyone with an atproto account can comment, and send a member the URI that this prints:
          </p>
          <CommandLine text={`radial comment post --goal ${uri} --body '…'`} />
        </>
      )}
    </Section>
  );
}

function GuestComment({ guest, guestName, body, children }: {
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

function BlessForm({ goal, onClose }: { goal: string; onClose(): void }): VNode {
  const draft = useDraft(`bless ${goal}`, { comment: "" });
  const [seen, setSeen] = useState<OutputOf<"guestComment">>();
  if (!seen) {
    const preview = async (): Promise<void> =>
      setSeen(await ask("guestComment", { goal, ...draft.values }));
    return (
      <Form key="preview" name="Preview a comment" action="Preview" onSubmit={preview}>
        <Field label="Comment URI" hint="It is read from the guest's own repo.">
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
      <GuestComment {...seen}>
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
