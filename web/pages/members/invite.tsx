import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Ticket } from "lucide-preact";
import type { MemberKind, Role } from "../../../core/fold/views.ts";
import { write } from "../../live.ts";
import { ask, type OutputOf } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { Button } from "../../ui/button.tsx";
import { Field, Form, Options, useDraft } from "../../ui/form.tsx";
import { CommandLine, Notice } from "../../ui/layout.tsx";
import { Person } from "../../ui/people.tsx";

export function Invitation({ onClose }: { onClose(): void }): VNode {
  const space = useSpace();
  const draft = useDraft("invite", {
    actor: "",
    kind: "human" as MemberKind,
    role: "member" as Role,
  });
  const [added, setAdded] = useState<{ did: string; kind: MemberKind }>();
  if (added) {
    return (
      <div class="form">
        <p class="row tight">
          <Person did={added.did} /> is now a member.
        </p>
        <Directions kind={added.kind} />
        <div class="actions">
          <div class="grow" />
          <Button onClick={onClose}>Done</Button>
        </div>
      </div>
    );
  }
  const submit = async (): Promise<void> => {
    setAdded({ ...await write("addMember", draft.values), kind: draft.values.kind });
  };
  const hint = space.private
    ? "Someone with no account gets a DID from radial identity create."
    : undefined;
  return (
    <Form name="Invite" action="Add member" draft={draft} onSubmit={submit}>
      <Field label="Handle or DID" hint={hint}>
        <input required placeholder="bob.example" autocapitalize="off" {...draft.field("actor")} />
      </Field>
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
    return (
      <div class="form">
        <p class="muted">{kind === "agent" ? "Its operator runs:" : "They run:"}</p>
        <CommandLine text={`${command} ${space.uri}`} />
      </div>
    );
  }
  return (
    <div class="form">
      <p class="muted">
        Each new machine needs a ticket to find this space. A ticket grants nothing, but it reveals
        that the space exists, so send it privately.
      </p>
      {minted ? <CommandLine text={`radial ticket accept --ticket ${minted.ticket}`} /> : (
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
      {minted?.served === false && (
        <Notice
          tone="amber"
          text="Nothing on this machine serves the space. Start `radiald run` or `radial private serve` before they join."
        />
      )}
    </div>
  );
}
