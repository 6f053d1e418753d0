// This browser's notifications, and the dialog that sets them and this machine's others.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Bell } from "lucide-preact";
import { capitalised } from "../format.ts";
import { useRead, write } from "../live.ts";
import { ask, href, type InputOf, site } from "../server.ts";
import { type Space, useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Checkbox, Field, Form, Options } from "../ui/form.tsx";
import { CommandLine, Notice } from "../ui/layout.tsx";
import { toast } from "../ui/toast.tsx";

/** A hidden tab follows no changes, so it asks. */
const POLL_MS = 10_000;
/** Beyond those in the inbox, so that an item that leaves and comes back is not shown twice. */
const REMEMBERED = 1000;

/** Holds the ids that have been shown. It exists only while notifications are on. */
const storageKey = ({ id, viewer }: Space): string => `radial.notified ${id} ${viewer?.did}`;

const isOn = (space: Space): boolean =>
  globalThis.Notification?.permission === "granted" && storageKey(space) in localStorage;

export function useNotifications(space: Space, route: (url: string) => void): void {
  useEffect(() => {
    const key = storageKey(space);
    const show = async (): Promise<void> => {
      if (!isOn(space)) return;
      const waiting = await ask("notifications", {});
      if (!isOn(space)) return;
      const shown = new Set<string>(JSON.parse(localStorage[key]));
      for (const { id, title, body, subject } of waiting) {
        // With a tag, a repeat replaces the first and does not sound again.
        if (!shown.delete(id)) {
          new Notification(title, { body, tag: id }).onclick = () => {
            focus();
            route(href(`/go?to=${subject}`));
          };
        }
        shown.add(id);
      }
      localStorage[key] = JSON.stringify([...shown].slice(-REMEMBERED - waiting.length));
    };
    // One tab at a time. After a failure the next look finds the same items.
    const look = (): void => void navigator.locks.request(key, show).catch(() => {});
    look();
    const timer = setInterval(look, POLL_MS);
    return () => clearInterval(timer);
  }, [storageKey(space), space.waiting]);
}

export function NotificationsButton(): VNode {
  return (
    <DialogButton look="quiet" icon={Bell} text="Notifications" title="Notifications">
      {() => <Settings />}
    </DialogButton>
  );
}

function Settings(): VNode {
  const space = useSpace();
  const [on, setOn] = useState(isOn(space));
  const turn = async (wanted: boolean): Promise<void> => {
    localStorage.removeItem(storageKey(space));
    if (wanted && await globalThis.Notification?.requestPermission() === "granted") {
      const backlog = await ask("notifications", {});
      localStorage[storageKey(space)] = JSON.stringify(backlog.map(({ id }) => id));
    } else if (wanted) {
      toast("The browser refuses notifications. Allow them in this site's settings.", "failure");
    }
    setOn(isOn(space));
  };
  return (
    <div class="form">
      <Checkbox checked={on} onChange={(wanted) => (setOn(wanted), turn(wanted))}>
        Notify me in this browser of what enters my inbox, while a tab of this space is open
      </Checkbox>
      {!site && <Destinations />}
    </div>
  );
}

function Destinations(): VNode | null {
  const space = useSpace();
  const { data } = useRead("destinations", {});
  const blank = { kind: "desktop", name: "", url: "", includePrivate: false };
  const [values, setValues] = useState(blank);
  const [secret, setSecret] = useState<string>();
  if (!data) return null;
  const set = (change: Partial<typeof blank>): void => setValues({ ...values, ...change });
  const remote = values.kind !== "desktop";
  const add = async (): Promise<void> => {
    const added = await write("addDestination", {
      kind: values.kind as InputOf<"addDestination">["kind"],
      name: values.name || undefined,
      url: remote ? values.url : undefined,
      includePrivate: remote && values.includePrivate,
    });
    setSecret(added.secret);
    setValues(blank);
  };
  const test = (name: string): Promise<void> =>
    write("testDestination", { name }).then(() => toast(`Sent to ${name}.`));
  return (
    <>
      {data.items.map(({ name, to, problem }) => (
        <div key={name} role="group" aria-label={name}>
          <p class="row">
            <b class="clip">{name}</b>
            <span class="muted clip grow">{to}</span>
            <Button onClick={() => test(name)}>Test</Button>
            <Button onClick={() => write("removeDestination", { name })}>Remove</Button>
          </p>
          {problem && <Notice tone="red" text={problem} />}
        </div>
      ))}
      {secret && (
        <>
          <p>This secret signs each request. It is not shown again.</p>
          <CommandLine text={secret} />
        </>
      )}
      <Form name="Add a destination" action="Add" onSubmit={add}>
        <Field
          label="Also send to"
          hint="For every space on this machine, while radiald, radial web or radial notify run is running."
        >
          <select value={values.kind} onChange={(e) => set({ kind: e.currentTarget.value })}>
            <Options of={data.kinds.map((kind) => [kind, capitalised(kind)])} />
          </select>
        </Field>
        {remote && (
          <Field label="URL">
            <input
              required
              value={values.url}
              onInput={(e) => set({ url: e.currentTarget.value })}
            />
          </Field>
        )}
        <Field label="Name">
          <input
            placeholder={values.kind}
            value={values.name}
            onInput={(e) => set({ name: e.currentTarget.value })}
          />
        </Field>
        {remote && space.private && (
          <Checkbox
            checked={values.includePrivate}
            onChange={(includePrivate) => set({ includePrivate })}
          >
            Send this private space's titles and text there
          </Checkbox>
        )}
      </Form>
    </>
  );
}
