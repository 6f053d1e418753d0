import type { VNode } from "preact";
import { CloudOff } from "lucide-preact";
import { useRead } from "../live.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { CommandLine, Some } from "../ui/layout.tsx";
import { Person } from "../ui/people.tsx";
import { Sentence } from "../ui/sentence.tsx";

const POLL_MS = 10_000;

/** Shown only while some of the space's records cannot arrive. */
export function Freshness(): VNode | null {
  const { stranded, failures = [] } = useRead("freshness", {}, POLL_MS).data ?? {};
  if (!stranded && failures.length === 0) return null;
  return (
    <DialogButton
      look="quiet"
      icon={CloudOff}
      text="May be out of date"
      title="Why this may be out of date"
    >
      {() => (
        <div class="form">
          {stranded && (
            <>
              <p>
                Nothing on this machine is exchanging this private space with its other members.
                What you write is kept, and goes out once a daemon or this command runs:
              </p>
              <CommandLine text="radial private serve" />
            </>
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
