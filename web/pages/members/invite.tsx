import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Ticket } from "lucide-preact";
import type { MemberKind, Role } from "../../../core/fold/views.ts";
import { write } from "../../live.ts";
import { ask, href, type OutputOf, site } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { Button } from "../../ui/button.tsx";
import { Field, Form, Options, useDraft } from "../../ui/form.tsx";
import { CommandLine } from "../../ui/layout.tsx";
import { Person } from "../../ui/people.tsx";

export function Invitation({ onClose }: { onClose(): void }): VNode {
  const space = useSpace();
  const [invited, setInvited] = useState<OutputOf<"invite">>();
  const draft = useDraft("invite", {
    actor: "",
    kind: "human" as MemberKind,
    role: "member" as Role,
  });
  const [added, setAdded] = useState<{ did: string; kind: MemberKind }>();
  if (added || invited) {
    return (
      <div class="form">
        {added && (
          <>
            <p class="row tight">
              <Person did={added.did} /> is now a member.
            </p>
            <Directions kind={added.kind} />
          </>
        )}
        {invited && (
          <>
            <p>
              Send this privately to one person. It works once, until{" "}
              {new Date(invited.expiresAt).toLocaleString()}, while this app or a daemon runs here.
              They can then read the whole space, and its projects' code.
            </p>
            <CommandLine text={`radial join ${invited.ticket}`} />
          </>
        )}
        <div class="actions">
          <div class="grow" />
          <Button onClick={onClose}>Done</Button>
        </div>
      </div>
    );
  }
  const submit = async (): Promise<void> => {
    const { kind, role } = draft.values;
    if (space.private) setInvited(await ask("invite", { kind, role }));
    else setAdded({ ...await write("addMember", draft.values), kind });
  };
  const action = space.private ? "Make an invitation" : "Add member";
  return (
    <Form name="Invite" action={action} draft={draft} onSubmit={submit}>
      {!space.private && (
        <Field label="Handle or DID">
          <input
            required
            placeholder="bob.example"
            autocapitalize="off"
            {...draft.field("actor")}
          />
        </Field>
      )}
      <div class="fields">
        <Field label="Kind" hint="Only people commission and approve work.">
          <select {...draft.field("kind")}>
            <Options of={[["human", "Person"], ["agent", "Agent"]]} />
          </select>
        </Field>
        <Field label="Role" hint="Admins manage members and types.">
          <select {...draft.field("role")}>
            <Options of={[["member", "Member"], ["admin", "Admin"]]} />
          </select>
        </Field>
      </div>
    </Form>
  );
}

/** What a member runs on their own machine to get in. */
export function Directions({ kind }: { kind: MemberKind }): VNode {
  const space = useSpace();
  const [minted, setMinted] = useState<OutputOf<"mintTicket">>();
  if (!space.private) {
    const command = kind === "agent" ? "radiald init --space" : "radial space join";
    const link = kind === "human" && (site ? new URL(href(""), location.href).href : undefined);
    return (
      <div class="form">
        {link && <p class="muted">They open this link, and sign in:</p>}
        {link && <CommandLine text={link} />}
        <p class="muted">
          {kind === "agent" ? "Its operator runs:" : link ? "Or they run:" : "They run:"}
        </p>
        <CommandLine text={`${command} ${space.uri}`} />
      </div>
    );
  }
  return (
    <div class="form">
      <p class="muted">
        A member's other machine needs their identity, and a ticket to find this space. A ticket
        grants nothing, but it reveals that the space exists, so send it privately.
      </p>
      {minted ? <CommandLine text={`radial join ${minted.ticket}`} /> : (
        <div>
          <Button
            look="primary"
            icon={Ticket}
            onClick={async () => setMinted(await ask("mintTicket", {}))}
          >
            Make a ticket
          </Button>
        </div>
      )}
    </div>
  );
}
