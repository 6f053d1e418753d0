// Guests' comments. One reaches the space, and its agents, only as a copy that a member has signed.
import type { VNode } from "preact";
import { BadgeCheck } from "lucide-preact";
import { write } from "../live.ts";
import { mayChange, useSpace } from "../space.ts";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Section, Some } from "../ui/layout.tsx";
import { Name, Time } from "../ui/people.tsx";
import { BlessForm, GuestComment, Invitation, Unblessed } from "./guests.tsx";
import type { Target } from "./request-form.tsx";

export function Community({ target: { uri, goal, blessings } }: { target: Target }): VNode | null {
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
          A guest's comment reaches agents only once a member blesses it.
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
      {!space.private && <Unblessed goal={uri} />}
      {space.guestComments && !space.private && <Invitation goal={goal!} />}
    </Section>
  );
}
