import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { X } from "lucide-preact";
import { Button, type ButtonProps } from "./button.tsx";
import { Form } from "./form.tsx";
import { offerUnsent } from "./toast.tsx";

interface DialogProps {
  title: string;
  /** Leaves out the heading and the padding. */
  bare?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, bare, onClose, children }: DialogProps): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    const opener = document.activeElement as HTMLElement | null;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("[autofocus], input, textarea, select")?.focus();
    return () => queueMicrotask(() => document.querySelector("dialog") ?? opener?.focus());
  }, []);
  return (
    <dialog
      ref={ref}
      class={bare ? "bare" : ""}
      aria-label={title}
      // `close` comes a frame after Escape, and a key pressed in between would be lost.
      onCancel={({ target }) => target === ref.current && onClose()}
      onClose={onClose}
      onMouseDown={({ target, detail }) => target === ref.current && detail < 2 && onClose()}
    >
      <div>
        {!bare && (
          <div class="dialog-head">
            <h2>{title}</h2>
            <Button look="quiet" icon={X} label="Close" onClick={onClose} />
          </div>
        )}
        {children}
      </div>
    </dialog>
  );
}

interface DialogButtonProps extends Omit<ButtonProps, "children" | "onClick"> {
  text?: string;
  title: string;
  children(close: () => void): ComponentChildren;
}

/** For a dialog that goes with its button, as "Steer" does when the turn ends. Nothing reopens it. */
function offerText(): void {
  const unsent = "dialog form:not([aria-busy=true]) textarea";
  const fields = [...document.querySelectorAll<HTMLTextAreaElement>(unsent)];
  offerUnsent(fields.map(({ value }) => value).join("\n\n").trim());
}

/** A button that opens a dialog. */
export function DialogButton({ text, title, children, ...button }: DialogButtonProps): VNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const openAt = useRef<string | undefined>(undefined);
  openAt.current = open ? location.href : undefined;
  useLayoutEffect(() => () => void (openAt.current === location.href && offerText()), []);
  return (
    <>
      <Button {...button} opens label={text ? undefined : title} onClick={() => setOpen(true)}>
        {text}
      </Button>
      {open && <Dialog title={title} onClose={close}>{children(close)}</Dialog>}
    </>
  );
}

interface ConfirmButtonProps extends Omit<DialogButtonProps, "children"> {
  text: string;
  onConfirm(): Promise<unknown>;
  /** What will happen. */
  children: ComponentChildren;
}

/** For what cannot be undone. */
export function ConfirmButton({ onConfirm, children, ...button }: ConfirmButtonProps): VNode {
  return (
    <DialogButton {...button}>
      {(close) => (
        <Form name={button.title} action={button.text} danger onSubmit={onConfirm} onClose={close}>
          <p>{children}</p>
        </Form>
      )}
    </DialogButton>
  );
}
