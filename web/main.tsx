import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { messageOf } from "../core/errors.ts";
import { LOCAL_SERVER, signIn } from "./local-server.ts";
import { href, setServer } from "./server.ts";
import { App, Locked } from "./shell/app.tsx";
import { preparePage } from "./shell/prepare.ts";

preparePage();
setServer(LOCAL_SERVER);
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
