import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { messageOf } from "../core/errors.ts";
import { href, signIn } from "./server.ts";
import { App, Locked } from "./shell/app.tsx";
import { applyTheme } from "./shell/theme.ts";

applyTheme();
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
