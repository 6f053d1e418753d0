import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { GitMerge } from "lucide-preact";
import { mergeObstacles, mergeState, stackObstacle } from "../../core/fold/standing.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { isReservedBranch } from "../../core/git/branch.ts";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { site } from "../server.ts";
import { useSpace } from "../space.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Checkbox, Form } from "../ui/form.tsx";
import { CommandLine, Notice } from "../ui/layout.tsx";
import { toast } from "../ui/toast.tsx";

const METHODS = [["merge", "Merge commit"], ["squash", "Squash"], ["rebase", "Rebase"]] as const;
const INSIST = 'Tick "Merge it anyway" to go on.';

export function MergeButton(
  { artifact, hotkey }: { artifact: ArtifactSummary; hotkey?: string },
): VNode | null {
  const { me } = useSpace();
  if (me?.kind !== "human" || !artifact.head || mergeState(artifact) !== "open") return null;
  const look = mergeObstacles(artifact).length === 0 && !stackObstacle(artifact)
    ? "primary"
    : undefined;
  return (
    <DialogButton text="Merge" title="Merge" icon={GitMerge} hotkey={hotkey} look={look}>
      {(close) =>
        site
          ? <MergeElsewhere id={artifact.id} />
          : <MergeForm artifact={artifact} onClose={close} />}
    </DialogButton>
  );
}

function MergeElsewhere({ id }: { id: string }): VNode {
  return (
    <div class="form">
      <p>
        Merging needs your git or forge login, which a browser does not have. Merge its pull request
        on the forge, or run this on your machine:
      </p>
      <CommandLine text={`radial artifact merge ${id}`} />
    </div>
  );
}

function MergeForm({ artifact, onClose }: { artifact: ArtifactSummary; onClose(): void }): VNode {
  const { commit, branch, base, goal, ended } = artifact;
  const [choices, setChoices] = useState({
    method: "merge" as (typeof METHODS)[number][0],
    force: false,
    deleteBranch: true,
    closeGoal: true,
  });
  const box = (name: "force" | "deleteBranch" | "closeGoal", label: string): VNode => (
    <Checkbox
      checked={choices[name]}
      onChange={(on) => setChoices({ ...choices, [name]: on })}
    >
      {label}
    </Checkbox>
  );
  // Some obstacles, such as what the base has dropped, are found only by trying.
  const [found, setFound] = useState<string[]>([]);
  const obstacles = [...new Set([...mergeObstacles(artifact), ...found])];
  const submit = async (): Promise<void> => {
    if (obstacles.length > 0 && !choices.force) throw new Error(INSIST);
    const result = await write("mergeArtifact", { artifact: formatRef(artifact), ...choices });
    if ("obstacles" in result) {
      setFound(result.obstacles);
      throw new Error(`Nothing was merged. ${INSIST}`);
    }
    const { into, kept, warnings } = result;
    const merged = into ? `Merged into ${into}.` : "It was merged already.";
    toast([merged, ...kept, ...warnings].join(" "), warnings.length > 0 ? "failure" : "done");
  };
  const stacked = stackObstacle(artifact);
  if (stacked) {
    return (
      <div class="form">
        <Notice tone="amber" text={`${stacked}.`} />
      </div>
    );
  }
  return (
    <Form
      name="Merge"
      action="Merge"
      danger={obstacles.length > 0}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        This merges <code>{commit!.slice(0, 7)}</code> into{" "}
        {base ? <code>{base}</code> : "the default branch"}, with your own git or forge login.
      </p>
      {obstacles.length > 0 && <Notice tone="amber" text={`${obstacles.join(", and ")}.`} />}
      <div class="row wrap" role="radiogroup" aria-label="Method">
        {METHODS.map(([method, label]) => (
          <label key={method} class="choice boxed">
            <input
              type="radio"
              name="method"
              checked={choices.method === method}
              onChange={() => setChoices({ ...choices, method })}
            />
            {label}
          </label>
        ))}
      </div>
      <div>
        {branch && isReservedBranch(branch) && box("deleteBranch", "Delete its branch")}
        {goal && !ended && box("closeGoal", "Close the goal")}
        {obstacles.length > 0 && box("force", "Merge it anyway")}
      </div>
    </Form>
  );
}
