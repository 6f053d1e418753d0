import type { ComponentChildren, VNode } from "preact";
import type { LucideIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../core/errors.ts";
import { toast } from "./toast.tsx";

/** A button ignores a click this soon after it appears under a pointer that has just clicked there. */
const SETTLE_MS = 700;
const SAME_SPOT_PX = 6;

/** The last click on a button, for as long as the pointer stays there. */
let lastClick: MouseEvent | undefined;

function atLastClick({ clientX, clientY }: MouseEvent): boolean {
  return lastClick !== undefined &&
    Math.hypot(clientX - lastClick.clientX, clientY - lastClick.clientY) < SAME_SPOT_PX;
}

addEventListener("pointermove", (event) => {
  if (!atLastClick(event)) lastClick = undefined;
});

/** Such as the second of two clicks on "Cancel turn", which lands on the "Retry" that replaced it. */
function meantForAnother(click: MouseEvent, appearedAt: number): boolean {
  // A key press is a click with no count.
  if (click.detail === 0) return false;
  const stray = atLastClick(click) && lastClick!.timeStamp < appearedAt &&
    click.timeStamp < appearedAt + SETTLE_MS;
  if (!stray) lastClick = click;
  return stray;
}

export interface ButtonProps {
  children?: ComponentChildren;
  icon?: LucideIcon;
  /** Its name, where it shows only an icon. */
  label?: string;
  look?: "primary" | "quiet" | "danger";
  /** The key that presses it, which also lists it in the command palette. */
  hotkey?: string;
  submit?: boolean;
  disabled?: boolean;
  expanded?: boolean;
  /** It only opens a dialog, so a stray click does no harm. */
  opens?: boolean;
  /** If it returns a promise, the button waits for it, and a failure is shown. */
  onClick?(): unknown;
}

export function Button(props: ButtonProps): VNode {
  const { children, icon: Icon, label, look, hotkey, submit, disabled, onClick } = props;
  const [busy, setBusy] = useState(false);
  const [appearedAt] = useState(() => performance.now());
  const click = (event: MouseEvent): void => {
    if (meantForAnother(event, appearedAt) && !props.opens) return event.preventDefault();
    const work = busy ? undefined : onClick?.();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    work.catch((error) => toast(messageOf(error), "failure")).finally(() => setBusy(false));
  };
  return (
    <button
      type={submit ? "submit" : "button"}
      class={`button ${look ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      aria-keyshortcuts={hotkey}
      aria-busy={busy}
      aria-expanded={props.expanded}
      title={hotkey ? `${label ?? "Shortcut"}: ${hotkey.toUpperCase()}` : label}
      disabled={disabled}
      onClick={click}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}
