// What the keyboard and the palette can do. A control joins in by carrying `aria-keyshortcuts`.
import { useLayoutEffect } from "preact/hooks";
import {
  Activity,
  CalendarClock,
  CornerDownLeft,
  Gauge,
  Inbox,
  Kanban,
  type LucideIcon,
  Target,
  Users,
} from "lucide-preact";

/** How long after the first key of a sequence the second belongs to it. */
const SEQUENCE_MS = 1000;

export interface Command {
  label: string;
  icon: LucideIcon;
  /** Presses, with spaces between. */
  keys?: string;
  run(): void;
}

export const PLACES: { label: string; icon: LucideIcon; keys: string; path: string }[] = [
  { label: "Inbox", icon: Inbox, keys: "g i", path: "/inbox" },
  { label: "Status", icon: Gauge, keys: "g s", path: "/status" },
  { label: "Goals", icon: Target, keys: "g g", path: "/goals" },
  { label: "Board", icon: Kanban, keys: "g b", path: "/goals?layout=board" },
  { label: "Turns", icon: Activity, keys: "g t", path: "/turns" },
  { label: "Schedules", icon: CalendarClock, keys: "g r", path: "/schedules" },
  { label: "Members", icon: Users, keys: "g m", path: "/members" },
];

/** The controls on the page that have a key. Of several with one key, the first. */
export function pageCommands(): Command[] {
  const controls = [...document.querySelectorAll<HTMLElement>("main [aria-keyshortcuts]")];
  return [...Map.groupBy(controls, (control) => control.ariaKeyShortcuts!)].map((
    [keys, [control]],
  ) => ({
    label: control.ariaLabel ?? control.textContent,
    icon: CornerDownLeft,
    keys,
    run: () => (control.focus(), control.click()),
  }));
}

export function useShortcuts(commands: Command[], openPalette: () => void): void {
  useLayoutEffect(() => {
    let sequenceEnd = 0;
    const press = (event: KeyboardEvent): void => {
      const { key, ctrlKey, metaKey, altKey, timeStamp } = event;
      const target = event.target as HTMLElement;
      if ((ctrlKey || metaKey) && key === "k") return (event.preventDefault(), openPalette());
      if (ctrlKey || metaKey || altKey || event.defaultPrevented) return;
      if (document.querySelector("dialog")) return;
      if (key === "Escape") return target.blur();
      if (target.matches("input, textarea, select")) return;
      if (key === "j" || key === "k") return step(key === "j" ? 1 : -1);
      const keys = timeStamp < sequenceEnd ? `g ${key}` : key;
      sequenceEnd = keys === "g" ? timeStamp + SEQUENCE_MS : 0;
      const command = [...pageCommands(), ...commands].find((each) => each.keys === keys);
      if (!command) return;
      event.preventDefault();
      command.run();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, [commands.length]);
}

/** Moves through a list. Where the list selects, as the inbox does, the selection moves too. */
function step(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const selected = rows.findIndex((row) => row.ariaCurrent);
  const at = selected >= 0 ? selected : rows.indexOf(document.activeElement as HTMLElement);
  const next = rows[Math.max(0, at + by)];
  next?.focus();
  if (selected >= 0) next?.click();
}
