import type { VNode } from "preact";
import { Replace } from "lucide-preact";
import { describePlace } from "../../core/change/wording.ts";
import type { Finding, Place } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { Editor } from "../text/editor.tsx";
import { Button } from "../ui/button.tsx";
import { Form, Options, useDraft } from "../ui/form.tsx";
import { useReviewing } from "./state.ts";

const MAX_ROWS = 16;

export const SEVERITY_NAMES: [Finding["severity"], string][] = [
  ["info", "Info"],
  ["warning", "Warning"],
  ["error", "Error"],
];

interface ComposerProps {
  place: Place;
  /** The unsent finding that this replaces. */
  editing?: Finding;
  onClose(): void;
}

/** Writes a comment on some lines, to go with the review or at once. */
export function Composer({ place, editing, onClose }: ComposerProps): VNode {
  const { artifact, unsent } = useReviewing();
  const { path, line, endLine, side, code = "" } = place;
  const draft = useDraft<Pick<Finding, "body" | "severity" | "suggestion">>(
    `comment ${artifact.uri} ${editing ? `edit ${describePlace(place)}` : path}`,
    {
      body: editing?.body ?? "",
      severity: editing?.severity ?? "warning",
      suggestion: editing?.suggestion,
    },
    { editing: editing !== undefined },
  );
  const { severity, suggestion } = draft.values;
  const body = (): string => {
    if (draft.values.body.trim() !== "") return draft.values.body;
    if (suggestion !== undefined) return "Suggested change.";
    throw new Error("Write the comment first.");
  };
  const others = (...added: Finding[]): Finding[] => {
    const { findings } = unsent.values;
    return editing
      ? findings.flatMap((it) => it === editing ? added : it)
      : [...findings, ...added];
  };
  const add = (): Promise<void> =>
    Promise.resolve().then(() =>
      unsent.set({ findings: others({ ...place, severity, suggestion, body: body() }) })
    );
  const sendNow = async (): Promise<void> => {
    const comment = { path, line, endLine, side, suggestion, body: body() };
    await write("commentOnArtifact", { artifact: formatRef(artifact), ...comment });
    if (editing) unsent.set({ findings: others() });
  };
  return (
    <div class="note composer">
      <Form
        name="Comment"
        action={editing ? "Save" : "Add to review"}
        draft={draft}
        onSubmit={add}
        other={{ action: "Comment now", onSubmit: sendNow }}
        onClose={onClose}
      >
        <div class="row wrap">
          <b class="grow">On {describePlace({ line, endLine, side })}</b>
          {side !== "before" && (
            <Button
              look="quiet"
              icon={Replace}
              onClick={() => draft.set({ suggestion: suggestion === undefined ? code : undefined })}
            >
              {suggestion === undefined ? "Suggest a change" : "Drop the suggestion"}
            </Button>
          )}
          <select class="small" aria-label="Severity" {...draft.field("severity")}>
            <Options of={SEVERITY_NAMES} />
          </select>
        </div>
        <Editor
          label="Comment"
          placeholder="What is wrong, and what would fix it"
          draft={draft}
          focus
        />
        {suggestion !== undefined && (
          <textarea
            class="mono"
            aria-label="Suggested lines"
            spellcheck={false}
            rows={Math.min(MAX_ROWS, suggestion.split("\n").length + 1)}
            {...draft.field("suggestion")}
          />
        )}
      </Form>
    </div>
  );
}
