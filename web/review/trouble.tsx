import type { VNode } from "preact";
import { RotateCw, Wrench } from "lucide-preact";
import { checksState, isFinished, mergeState } from "../../core/fold/standing.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";

/** What is wrong with the latest version, and the one step that deals with it. */
export function Trouble({ artifact }: { artifact: ArtifactSummary }): VNode | null {
  const { me } = useSpace();
  const { head, pull, base } = artifact;
  const [state, failed] = [mergeState(artifact), checksState(artifact) === "failed"];
  const faults = [
    state === "conflicts" && `It no longer merges cleanly into ${base ?? "its base"}.`,
    failed && "Its checks failed.",
    pull?.ci === "failed" && "Its CI failed.",
  ].filter(Boolean);
  if (!head || isFinished(artifact) || faults.length === 0) return null;
  const input = { artifact: formatRef(artifact) };
  const revise = async (): Promise<void> => {
    await write("reviseArtifact", input);
    toast(`Asked for v${artifact.version + 1}.`);
  };
  return (
    <div class="trouble red">
      <b class="grow">{faults.join(" ")}</b>
      {me && failed && (
        <Button icon={RotateCw} onClick={() => write("rerunChecks", input)}>Run again</Button>
      )}
      {me && (
        <Button icon={Wrench} onClick={revise}>
          Have the agent {state === "conflicts" ? "update" : "fix"} it
        </Button>
      )}
    </div>
  );
}
