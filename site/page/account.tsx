import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Database, LogIn, LogOut } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import { Button } from "../../web/ui/button.tsx";
import { Dialog, DialogButton } from "../../web/ui/dialog.tsx";
import { Field, Form } from "../../web/ui/form.tsx";
import { CommandLine, Notice } from "../../web/ui/layout.tsx";
import type { SharedReplica } from "./replica.ts";
import { askToSignIn, signIn, signInName, signIns, signOut, viewer } from "./viewer.ts";

/** Opens when asked to, above any other dialog. `failure` is that of the sign-in just tried. */
export function SignInDialog({ failure }: { failure?: string }): VNode | null {
  const [wanted, setWanted] = useState(failure ? { reason: failure } : undefined);
  const [name, setName] = useState(signInName);
  useLayoutEffect(() => {
    signIns.addEventListener("wanted", (it) => setWanted({ reason: (it as CustomEvent).detail }));
  }, []);
  if (!wanted) return null;
  const close = (): void => setWanted(undefined);
  return (
    <Dialog title="Sign in" onClose={close}>
      <Form name="Sign in" action="Continue" onSubmit={() => signIn(name)}>
        {wanted.reason && <Notice tone="amber" alert text={wanted.reason} />}
        <Field
          label="Handle"
          hint="Any atproto account, such as a Bluesky one. Your password goes only to its own server, and Radial asks only to write its own records."
        >
          <input
            required
            placeholder="alice.bsky.social"
            autocomplete="username"
            autocapitalize="none"
            spellcheck={false}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </Field>
      </Form>
    </Dialog>
  );
}

export function AccountButton(): VNode {
  return viewer()
    ? <Button look="quiet" icon={LogOut} onClick={signOut}>Sign out</Button>
    : <Button icon={LogIn} onClick={() => askToSignIn()}>Sign in</Button>;
}

/** At the foot of the sidebar. */
export function Controls({ replica }: { replica: SharedReplica }): VNode {
  return (
    <div class="row tight">
      <AccountButton />
      <div class="grow" />
      <DialogButton look="quiet" icon={Database} title="This browser's copy">
        {() => <Copy replica={replica} />}
      </DialogButton>
    </div>
  );
}

function Copy({ replica }: { replica: SharedReplica }): VNode {
  const [{ stored, digest, error }, setState] = useState<
    { stored?: boolean; digest?: string; error?: string }
  >({});
  useEffect(() => {
    replica.call("describe").then(setState, (error) => setState({ error: messageOf(error) }));
  }, []);
  if (error) return <Notice tone="red" alert text={error} />;
  if (!digest) return <p class="form" aria-busy="true">Reading it…</p>;
  return (
    <div class="form">
      <p>
        This browser has read and verified the space for itself. {stored
          ? "Its copy is kept for your next visit."
          : "Its copy is in memory, so your next visit reads the space again."}
      </p>
      <p class="muted">
        <code>radial space doctor</code> prints the same digest when it has read the same records.
      </p>
      <CommandLine text={digest} />
    </div>
  );
}
