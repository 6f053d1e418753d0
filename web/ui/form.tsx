import { type ComponentChildren, type Context, createContext, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { PencilLine } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import { Button } from "./button.tsx";
import type { DraftState } from "./draft.ts";
import { Notice } from "./layout.tsx";
import { toast } from "./toast.tsx";

export { type Draft, useDraft } from "./draft.ts";

/** Tells the form around a field of an upload, which sending then waits for. */
export const UploadContext: Context<(upload: Promise<unknown>) => void> = createContext<
  (upload: Promise<unknown>) => void
>(() => {});

interface FormProps {
  /** The form's accessible name. */
  name: string;
  /** What its button says. */
  action: string;
  danger?: boolean;
  draft?: DraftState;
  onSubmit(): Promise<unknown>;
  /** A second way to send it, with its own button. */
  other?: { action: string; onSubmit(): Promise<unknown> };
  /** Called after a success or a cancellation. Without it the form cannot be cancelled. */
  onClose?(): void;
  /** Shown at the start of the row of buttons. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** A failure leaves the fields as they are, and says why. Cancelling discards the draft. */
export function Form(props: FormProps): VNode {
  const { name, action, danger, draft, onSubmit, other, onClose, aside, children } = props;
  const [state, setState] = useState<{ busy?: boolean; byOther?: boolean; error?: string }>({});
  const [uploads, setUploads] = useState(0);
  const [resumed, setResumed] = useState(draft?.dirty);
  const element = useRef<HTMLFormElement>(null);
  const sending = useRef(false);
  const send = async (): Promise<void> => {
    sending.current = true;
    const sent = draft?.sending();
    try {
      await (state.byOther && other ? other.onSubmit() : onSubmit());
      setState({});
      setResumed(false);
      if (sent?.()) toast("That was sent. What you typed meanwhile is still a draft.");
      else onClose?.();
    } catch (error) {
      setState({ error: messageOf(error) });
    }
    sending.current = false;
  };
  // From a render and not from the event, so that it has the links of the uploads that it waited for.
  useLayoutEffect(() => {
    if (state.busy && uploads === 0 && !sending.current) send();
  }, [state, uploads]);
  const waitFor = (upload: Promise<unknown>): void => {
    setUploads((count) => count + 1);
    upload.catch((error) => setState({ busy: sending.current, error: messageOf(error) }))
      .finally(() => setUploads((count) => count - 1));
  };
  // Choices with no words are not worth keeping, and would surprise whoever next opens the form.
  useLayoutEffect(() => {
    const form = element.current!;
    const passing = onClose || form.closest("dialog");
    return () => void (passing && !draft?.lasting && !holdsText(form) && draft?.clear());
  }, []);
  const discard = (): void => {
    if (!draft?.dirty) return;
    toast("The draft was discarded.", "done", { label: "Undo", run: draft.clear() });
    setResumed(false);
  };
  const mark = draft?.dirty && (
    <span class={resumed ? "draft-mark resumed amber" : "draft-mark muted"}>
      <PencilLine />
      <span>{draft.editing ? "Unsaved changes" : resumed ? "Unsent draft" : "Draft"}</span>
      <Button look="quiet" disabled={state.busy} onClick={discard}>Discard</Button>
    </span>
  );
  return (
    <form
      ref={element}
      class="form"
      aria-label={name}
      aria-busy={state.busy}
      onSubmit={(event) => (event.preventDefault(), setState({ busy: true }))}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      {resumed && mark}
      <UploadContext.Provider value={waitFor}>{children}</UploadContext.Provider>
      {state.error && <Notice tone="red" alert text={state.error} />}
      <div class="actions">
        <div class="grow">
          {other && (
            <Button onClick={() => setState({ busy: true, byOther: true })}>{other.action}</Button>
          )}
          {aside}
        </div>
        {uploads > 0 && (
          <span class="muted" role="status">
            {state.busy ? "Sending once the upload is done…" : "Uploading…"}
          </span>
        )}
        {!resumed && !onClose && uploads === 0 && mark}
        {onClose && (
          <Button look="quiet" onClick={() => (draft?.lasting || discard(), onClose())}>
            Cancel
          </Button>
        )}
        <Button submit look={danger ? "danger" : "primary"}>{action}</Button>
      </div>
    </form>
  );
}

function holdsText(form: HTMLFormElement): boolean {
  const fields = form.querySelectorAll<HTMLInputElement>(
    "textarea, input:not([type=checkbox], [type=radio])",
  );
  return [...fields].some(({ value }) => value !== "");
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
  required?: boolean;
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
