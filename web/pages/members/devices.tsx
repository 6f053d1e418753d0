import type { VNode } from "preact";
import { Pencil, ShieldOff } from "lucide-preact";
import { useRead, write } from "../../live.ts";
import { ask } from "../../server.ts";
import { nameIn, useSpace } from "../../space.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, useDraft } from "../../ui/form.tsx";
import { Section, Some } from "../../ui/layout.tsx";
import { Name, Time } from "../../ui/people.tsx";

/** The keys that sign for a private space's members. */
export function Devices(): VNode {
  const { me, members } = useSpace();
  const layerOf = (did: string): number => members.find((it) => it.did === did)?.layer ?? Infinity;
  const devices = useRead("devices", {}).data?.filter(({ state }) => state !== "not a member") ??
    [];
  return (
    <Section title="Devices" count={devices.length}>
      <div class="card rows">
        <Some of={devices}>
          {({ did, id, state, here, createdAt }) => (
            <div key={did + id} class="line">
              <Name did={did} />
              <span class="muted clip grow">{id}{here && " (this machine)"}</span>
              <Time at={createdAt} />
              <span class={`badge ${state === "revoked" ? "amber" : "grey"}`}>{state}</span>
              {me && !here && state !== "revoked" &&
                (me.did === did || layerOf(me.did) < layerOf(did)) && (
                <DialogButton look="quiet" icon={ShieldOff} title={`Revoke the device ${id}`}>
                  {(close) => <Revocation id={id} onClose={close} />}
                </DialogButton>
              )}
            </div>
          )}
        </Some>
      </div>
    </Section>
  );
}

function Revocation({ id, onClose }: { id: string; onClose(): void }): VNode {
  const draft = useDraft(`revoke ${id}`, { since: "" });
  const { since } = draft.values;
  const submit = (): Promise<unknown> =>
    ask("revokeDevice", { id, since: since ? Date.parse(since) : undefined });
  return (
    <Form name="Revoke" action="Revoke device" danger {...{ draft, onClose }} onSubmit={submit}>
      <p>
        What it has signed so far stays, and nothing else by it will count. This cannot be undone.
      </p>
      <p>
        It does not stop a thief who also has the identity's own key or login, as they can enrol a
        new device. In that case retire the member, and invite them afresh.
      </p>
      <Field label="Stolen since" hint="Optional. What came from it after this stops counting too.">
        <input type="datetime-local" {...draft.field("since")} />
      </Field>
    </Form>
  );
}

export function RenameButton({ did }: { did: string }): VNode {
  const space = useSpace();
  const draft = useDraft(`name ${did}`, { name: "" });
  const submit = (): Promise<unknown> => write("renameMember", { ...draft.values, actor: did });
  return (
    <DialogButton look="quiet" icon={Pencil} title={`Rename ${nameIn(space, did)}`}>
      {(close) => (
        <Form name="Rename" action="Rename" draft={draft} onSubmit={submit} onClose={close}>
          <Field label="Name">
            <input required {...draft.field("name")} />
          </Field>
        </Form>
      )}
    </DialogButton>
  );
}
