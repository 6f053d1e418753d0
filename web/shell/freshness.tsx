import type { VNode } from "preact";
import { CloudOff } from "lucide-preact";
import { useRead } from "../live.ts";
import type { OutputOf } from "../server.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Some } from "../ui/layout.tsx";
import { Person } from "../ui/people.tsx";
import { Sentence } from "../ui/sentence.tsx";

const POLL_MS = 3000;

export function useFreshness(): Partial<OutputOf<"freshness">> {
  return useRead("freshness", {}, POLL_MS).data ?? {};
}

/** Shown only while some of the space's records cannot arrive, or cannot leave. */
export function Freshness(): VNode | null {
  const { unsent, dismissed, failures = [] } = useFreshness();
  if (dismissed || (!unsent && failures.length === 0)) return null;
  const text = unsent ? "Not sent yet" : "May be out of date";
  const title = unsent ? "Why this has not been sent" : "Why this may be out of date";
  return (
    <DialogButton look="quiet" icon={CloudOff} text={text} title={title}>
      {() => (
        <div class="form">
          {unsent && (
            <p>
              What you wrote is saved here, but no other member's machine has it yet. It goes out as
              soon as one is reached.
            </p>
          )}
          {failures.length > 0 && (
            <p>
              These members cannot be read just now. Radial keeps trying.
            </p>
          )}
          <Some of={failures}>
            {({ did, reason }) => (
              <div key={did}>
                <Person did={did} />
                <p class="muted">
                  <Sentence text={reason} />
                </p>
              </div>
            )}
          </Some>
        </div>
      )}
    </DialogButton>
  );
}
