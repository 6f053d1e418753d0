import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../core/errors.ts";
import { spaceId } from "../server.ts";
import { Button } from "./button.tsx";
import { Notice } from "./layout.tsx";

/** Holds a draft too, since one may be too long for the tab's storage. */
const drafts = new Map<string, object>();

export interface Draft<Values> {
  values: Values;
  set(changes: Partial<Values>): void;
  clear(): void;
  /** The props that tie a control to one text. */
  field(name: keyof Values): { value: string; onInput(event: Event): void };
}

/** What was typed into a form. It lasts until it is sent, across pages and reloads of this tab. */
export function useDraft<Values extends object>(name: string, initial: Values): Draft<Values> {
  const key = `radial.draft ${spaceId()} ${name}`;
  const stored = (): Partial<Values> =>
    drafts.get(key) ?? JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const [, redraw] = useState({});
  const values = { ...initial, ...stored() };
  const set = (changes: Partial<Values>): void => {
    drafts.set(key, { ...stored(), ...changes });
    redraw({});
    try {
      sessionStorage.setItem(key, JSON.stringify(drafts.get(key)));
    } catch {
      sessionStorage.removeItem(key);
    }
  };
  return {
    values,
    set,
    clear: () => (drafts.delete(key), sessionStorage.removeItem(key), redraw({})),
    field: (name) => ({
      value: String(values[name]),
      onInput: ({ target }) =>
        set({ [name]: (target as HTMLInputElement).value } as Partial<Values>),
    }),
  };
}

interface FormProps {
  /** The form's accessible name. */
  name: string;
  /** What its button says. */
  action: string;
  danger?: boolean;
  draft?: Pick<Draft<unknown>, "clear">;
  onSubmit(): Promise<unknown>;
  /** Called after a success or a cancellation. Without it the form cannot be cancelled. */
  onClose?(): void;
  /** Shown at the start of the row of buttons. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** A failure leaves the fields as they are, and says why. */
export function Form(props: FormProps): VNode {
  const { name, action, danger, draft, onSubmit, onClose, aside, children } = props;
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      await onSubmit();
      draft?.clear();
      setState({});
      onClose?.();
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  };
  return (
    <form
      class="form"
      aria-label={name}
      aria-busy={state.busy}
      onSubmit={submit}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      {children}
      {state.error && <Notice tone="red" alert text={state.error} />}
      <div class="actions">
        <div class="grow">{aside}</div>
        {onClose && <Button look="quiet" onClick={onClose}>Cancel</Button>}
        <Button submit look={danger ? "danger" : "primary"}>{action}</Button>
      </div>
    </form>
  );
}

export function Field(
  { label, hint, children }: { label: string; hint?: string; children: ComponentChildren },
): VNode {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Options({ of }: { of: [value: string, label: string][] }): VNode {
  return <>{of.map(([value, label]) => <option key={value} value={value}>{label}</option>)}</>;
}

interface CheckboxProps {
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): unknown;
  children: ComponentChildren;
}

export function Checkbox({ onChange, children, ...state }: CheckboxProps): VNode {
  return (
    <label class="choice">
      <input type="checkbox" {...state} onChange={(e) => onChange(e.currentTarget.checked)} />
      {children}
    </label>
  );
}

/** The list with the item in it or out of it. */
export function toggled(list: string[], item: string, present: boolean): string[] {
  const others = list.filter((each) => each !== item);
  return present ? [...others, item] : others;
}
