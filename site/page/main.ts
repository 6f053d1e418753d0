// Starts the worker first, so that it opens the replica while the app is loading.
import { spaceOfLink } from "../../core/site-link.ts";
import { SharedReplica } from "./replica.ts";
import { finishSignIn, sendAsViewer } from "./viewer.ts";

// Only a response header can forbid framing, and a static host may send none.
if (top !== self) {
  document.body.textContent = "Radial does not run inside another page. Open it in its own tab.";
  throw new Error("framed");
}

const failure = await finishSignIn();
const space = spaceOfLink(location.href);
addEventListener("hashchange", () => spaceOfLink(location.href) === space || location.reload());

const open = space === undefined ? undefined : {
  space,
  replica: new SharedReplica(space, {
    progress: async (progress) => (await app).showProgress(progress),
    warn: async (text) => (await app).showWarning(text),
    async send(url, init) {
      const response = await sendAsViewer(url, init);
      const { status, headers } = response;
      return [await response.arrayBuffer(), { status, headers: [...headers] }];
    },
  }),
};
const app = import("./app.tsx");
await (await app).show({ open, failure });
