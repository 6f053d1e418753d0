import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Pin, UserMinus } from "lucide-preact";
import type { FormerView } from "../../../core/fold/views.ts";
import { useRead, write } from "../../live.ts";
import { nameIn, useSpace } from "../../space.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Checkbox, Form } from "../../ui/form.tsx";
import { Section, Some } from "../../ui/layout.tsx";
import { Avatar, Name, Time } from "../../ui/people.tsx";

/** Retires a member, unless the admin chooses to drop what they wrote. */
export function DepartureButton({ did, former }: { did: string; former?: FormerView }): VNode {
  const space = useSpace();
  const name = nameIn(space, did);
  const unpinned = former?.keeper === did;
  const title = did === space.me?.did
    ? "Leave the space"
    : unpinned
    ? `Pin the work of ${name}`
    : `${former ? "Remove" : "Retire"} ${name}`;
  return (
    <DialogButton look="quiet" icon={unpinned ? Pin : UserMinus} title={title}>
      {(close) => <Departure did={did} onlyRemove={!!former && !unpinned} onClose={close} />}
    </DialogButton>
  );
}

function Departure(
  { did, onlyRemove, onClose }: { did: string; onlyRemove: boolean; onClose(): void },
): VNode {
  const leaving = did === useSpace().me?.did;
  const [remove, setRemove] = useState(onlyRemove);
  const { data, error } = useRead("previewDeparture", { actor: did, retire: !remove });
  const action = leaving ? "Leave the space" : remove ? "Remove member" : "Retire member";
  const submit = (): Promise<unknown> =>
    remove ? write("removeMember", { actor: did }) : write("retireMember", { actor: did });
  return (
    <Form name={action} action={action} danger onSubmit={submit} onClose={onClose}>
      <p>
        Nothing that {leaving ? "you" : "they"}{" "}
        write from now on will count. An admin can undo this by adding {leaving ? "you" : "them"}
        {" "}
        again.
      </p>
      <div aria-live="polite">
        {error
          ? <p>{error}</p>
          : data?.retired === !remove && data.effects.map((line) => <p key={line}>{line}</p>)}
      </div>
      {!leaving && !onlyRemove && (
        <Checkbox checked={remove} onChange={setRemove}>
          Drop what they wrote too, as for an account that was broken into
        </Checkbox>
      )}
    </Form>
  );
}

export function FormerMembers(): VNode | null {
  const { former, me } = useSpace();
  const retired = former.filter((each) => each.retired);
  return retired.length === 0 ? null : (
    <Section title="Retired" count={retired.length}>
      <div class="card rows">
        <Some of={retired}>
          {(each) => (
            <div key={each.did} class="member">
              <Avatar did={each.did} />
              <div class="grow">
                <Name did={each.did} />
                <p class="row tight wrap muted">
                  {each.keeper === each.did
                    ? "Left, and holds the copy of their work until an admin pins it"
                    : (
                      <>
                        Their work is kept by <Name did={each.keeper} />
                      </>
                    )} <Time at={each.createdAt} />
                </p>
              </div>
              <div class="member-action">
                {me?.role === "admin" && <DepartureButton did={each.did} former={each} />}
              </div>
            </div>
          )}
        </Some>
      </div>
    </Section>
  );
}
