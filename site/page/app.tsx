// Puts the app of `web/` on a replica in this browser.
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { CloudDownload } from "lucide-preact";
import { abortable } from "../../core/abortable.ts";
import { messageOf } from "../../core/errors.ts";
import { shortId } from "../../core/records/id.ts";
import { siteLink } from "../../core/site-link.ts";
import { plural } from "../../core/text/plural.ts";
import { answers } from "../../web/live.ts";
import { ask, type Server, setServer } from "../../web/server.ts";
import { App, Locked } from "../../web/shell/app.tsx";
import { preparePage } from "../../web/shell/prepare.ts";
import { Button } from "../../web/ui/button.tsx";
import { keepDraftsOf } from "../../web/ui/draft.ts";
import { Empty } from "../../web/ui/layout.tsx";
import { toast } from "../../web/ui/toast.tsx";
import type { Progress } from "../wire.ts";
import { Controls, SignInDialog } from "./account.tsx";
import { Home } from "./home.tsx";
import { carryAnswers } from "./last-screen.ts";
import { FragmentLocation } from "./location.tsx";
import type { SharedReplica } from "./replica.ts";
import { askToSignIn, viewer } from "./viewer.ts";
import { noteVisit, visits } from "./visits.ts";

export interface Start {
  open?: { space: string; replica: SharedReplica };
  failure?: string;
}

let opening = false;
/** Why the sign-in that led here failed. */
let failure: string | undefined;

function draw(page: VNode): void {
  render(
    <>
      {page}
      <SignInDialog failure={failure} />
    </>,
    document.body,
  );
}

export async function show({ open, ...start }: Start): Promise<void> {
  failure = start.failure;
  preparePage();
  keepDraftsOf(viewer() ?? "nobody");
  if (!open) return draw(<Home />);
  const { space, replica } = open;
  setServer(serverOf(space, replica));
  const app = (
    <FragmentLocation>
      <App />
      <CatchingUp replica={replica} />
    </FragmentLocation>
  );
  opening = true;
  if (carryAnswers(space)) draw(app);
  else if (!visits().some(({ uri }) => uri === space)) showProgress();
  try {
    await replica.call("open").finally(() => opening = false);
  } catch (error) {
    answers.clear();
    return draw(
      <Locked reason={messageOf(error)}>
        <div class="row">
          <Button look="primary" onClick={() => location.reload()}>Try again</Button>
          <a class="button" href="#/">Go to your spaces</a>
        </div>
      </Locked>,
    );
  }
  draw(app);
  noteVisit(await ask("space", {}));
}

/** Until the members have been read, the page shows the space as it was at the last visit. */
function CatchingUp({ replica }: { replica: SharedReplica }): VNode | null {
  const [behind, setBehind] = useState(true);
  useEffect(() => void replica.call("caughtUp").then(() => setBehind(false), () => {}), []);
  return behind ? <span class="badge grey catching-up" role="status">Catching up…</span> : null;
}

export function showProgress({ done, total, records }: Partial<Progress> = {}): void {
  if (!opening) return;
  draw(
    <main aria-busy="true">
      <Empty icon={CloudDownload} title="Reading this space">
        <progress aria-label="Members read" {...done ? { value: done, max: total } : {}} />
        <p role="status">
          {done
            ? `${done} of ${plural(total!, "member")} read, ${plural(records!, "record")}`
            : "Its records come from each member's own server."}
        </p>
      </Empty>
    </main>,
  );
}

export function showWarning(text: string): void {
  toast(text, "failure");
}

function serverOf(space: string, replica: SharedReplica): Server {
  const [id, did] = [shortId(space), viewer()];
  const until = <T,>(signal: AbortSignal | undefined, work: Promise<T>): Promise<T> =>
    signal ? abortable(work, signal) : work;
  return {
    spaceId: () => id,
    href: (path) => siteLink("", space, path),
    address: () => location.hash,
    ask: async (name, input, signal) =>
      JSON.parse(await until(signal, replica.call("ask", did, name, JSON.stringify(input)))),
    nextVersion: (seen, signal) => until(signal, replica.call("nextVersion", seen)),
    attachFile: (file) => replica.call("attachFile", did, file),
    readFile: (name, signal) => until(signal, replica.call("readFile", name)),
    site: { signIn: () => askToSignIn(), Controls: () => <Controls replica={replica} /> },
  };
}
