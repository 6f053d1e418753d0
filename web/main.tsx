import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { messageOf } from "../core/errors.ts";
import { href, signIn } from "./server.ts";
import { App, Locked } from "./shell/app.tsx";
import { keepFocus } from "./shell/focus.ts";
import { applyTheme } from "./shell/theme.ts";
import { toast } from "./ui/toast.tsx";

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
// Pasting a new launch's URL into an open tab changes only the fragment.
addEventListener("hashchange", () => /^#(token|code)=/.test(location.hash) && location.reload());
try {
  await signIn();
  render(
    <LocationProvider scope={href("/")}>
      <App />
    </LocationProvider>,
    document.body,
  );
} catch (error) {
  render(<Locked reason={messageOf(error)} />, document.body);
}
