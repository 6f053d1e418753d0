import { toast } from "../ui/toast.tsx";
import { keepFocus } from "./focus.ts";
import { applyTheme } from "./theme.ts";

/** What a page needs before anything is drawn, whoever serves it. */
export function preparePage(): void {
  applyTheme();
  keepFocus();
  // Left to itself, a browser leaves the app to show a file that was dropped beside a field.
  for (const type of ["dragover", "drop"] as const) {
    addEventListener(type, (event) => {
      if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") toast("To attach a file, drop it on a text field.", "failure");
    });
  }
}
