import type { ComponentChildren, VNode } from "preact";
import type { LucideIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../core/errors.ts";
import { toast } from "./toast.tsx";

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
  /** If it returns a promise, the button waits for it, and a failure is shown. */
  onClick?(): unknown;
}

export function Button(props: ButtonProps): VNode {
  const { children, icon: Icon, label, look, hotkey, submit, disabled, onClick } = props;
  const [busy, setBusy] = useState(false);
  const click = (): void => {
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
      title={hotkey ? `${label ?? "Shortcut"}: ${hotkey.toUpperCase()}` : label}
      disabled={disabled}
      onClick={click}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}
