// The versions of other work that an artifact was made from, and choosing them for its revision.
import type { VNode } from "preact";
import type { ArtifactSummary, ArtifactView } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import { typeTitle } from "../format.ts";
import { useRead } from "../live.ts";
import { Field, Options } from "../ui/form.tsx";
import { Notice, Some } from "../ui/layout.tsx";
import { Review } from "./evidence.tsx";

/** An input with the versions of its unit, unless it is an earlier version of the artifact itself. */
function useInput(
  artifact: ArtifactSummary,
  input: Ref,
): { used: ArtifactSummary; versions: ArtifactSummary[] } | undefined {
  const unit = useRead("subject", { uri: input.uri }).data?.unit;
  const used = unit?.versions.find(({ uri }) => uri === input.uri);
  return used && used.unit !== artifact.unit ? { used, versions: unit!.versions } : undefined;
}

export function MadeFrom(
  { artifact, input }: { artifact: ArtifactSummary; input: Ref },
): VNode | null {
  const found = useInput(artifact, input);
  if (!found) return null;
  const { used, versions } = found;
  const newer = versions.slice(used.version).findLast(({ approval }) => approval === "approved");
  return (
    <p class="meta muted">
      Made from {typeTitle(used.type)} v{used.version}
      {newer && `; v${newer.version} has been approved since`}
    </p>
  );
}

interface ChoiceProps {
  artifact: ArtifactSummary;
  input: Ref;
  /** A version's URI, or empty to leave the choice to the default. */
  value: string;
  onChange(uri: string): void;
}

export function InputChoice({ artifact, input, value, onChange }: ChoiceProps): VNode | null {
  const found = useInput(artifact, input);
  if (!found || found.versions.length < 2) return null;
  const { used, versions } = found;
  const named = versions.map(({ uri, version, approval }): [string, string] => [
    uri,
    `v${version}${approval === "approved" ? ", approved" : ""}`,
  ]);
  return (
    <Field label={`${typeTitle(used.type)} to work from`}>
      <select value={value} onChange={(e) => onChange(e.currentTarget.value)}>
        <Options of={[["", `v${used.version}, or the newest approved since`], ...named]} />
      </select>
    </Field>
  );
}

export function CarriedReviews({ carried }: Pick<ArtifactView, "carried">): VNode | null {
  if (carried.length === 0) return null;
  const versions = [...new Set(carried.map(({ version }) => `v${version}`))].join(", ");
  return (
    <>
      <Notice
        tone="amber"
        text={`This version was made without these reviews of ${versions}. The next revision gets them.`}
      />
      <Some of={carried}>{(review) => <Review key={review.uri} review={review} />}</Some>
    </>
  );
}
