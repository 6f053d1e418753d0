import type { VNode } from "preact";
import { Plus, Trash2 } from "lucide-preact";
import { describePlace } from "../../core/change/wording.ts";
import { messageOf } from "../../core/errors.ts";
import { doubtsAbout } from "../../core/fold/standing.ts";
import type { ArtifactSummary, ReviewView } from "../../core/fold/views.ts";
import type { Finding } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { SEVERITY_NAMES } from "../review/composer.tsx";
import { useUnsentReview } from "../review/state.ts";
import { useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { Button } from "../ui/button.tsx";
import { Checkbox, Form, Options } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";
import { toast } from "../ui/toast.tsx";
import { GraphEditor } from "./graph-editor.tsx";

const VERDICTS: [ReviewView["verdict"], string][] = [
  ["approve", "Approve"],
  ["request_changes", "Request changes"],
];
const BLANK: Finding = { severity: "warning", body: "" };

/** A browser takes Enter in any input for the form's button. A verdict is never given by accident. */
function holdEnter(event: KeyboardEvent): void {
  const plain = event.key === "Enter" && !event.ctrlKey && !event.metaKey;
  if (plain && (event.target as Element).matches("input, select")) event.preventDefault();
}

export function VerdictForm(
  { artifact, onClose }: { artifact: ArtifactSummary; onClose(): void },
): VNode {
  const { me, types } = useSpace();
  const { type, ended, head, version, author } = artifact;
  const draft = useUnsentReview(artifact);
  const { verdict, body, findings, revise } = draft.values;
  const { tasks = artifact.tasks ?? [], start = "approved" } = draft.values;
  const startsTasks = verdict === "approve" && artifact.tasks !== undefined &&
    !artifact.tasksStarted && head && !ended;
  const offersRevision = verdict === "request_changes" && !ended &&
    types.find(({ name }) => name === type)?.lifecycle !== "append-only";
  const doubts = [
    ...doubtsAbout(artifact),
    ...head ? [] : ["it is not the latest version"],
    ...me?.did === author ? ["you wrote it, so your approval does not count"] : [],
  ];
  const submit = async (): Promise<void> => {
    if (verdict === undefined) throw new Error("Choose a verdict first.");
    const subject = formatRef(artifact);
    const given = findings.map(({ code: _code, ...finding }) => finding);
    const graph = start === "never" || tasks.length === 0
      ? { tasks: [] }
      : { tasks: draft.values.tasks, startWhen: start };
    const review = { subject, verdict, body, findings: given, ...startsTasks && graph };
    const posted = await write("postReview", review);
    if (startsTasks && "warning" in posted && posted.warning) toast(posted.warning, "failure");
    if (!offersRevision || !revise) return;
    // The review stands by now, so sending the form again would post it twice.
    await write("reviseArtifact", { artifact: subject }).catch((error) =>
      toast(`The review was posted, but no revision was requested: ${messageOf(error)}`, "failure")
    );
  };
  const change = (at: number, to: Finding[]): void =>
    draft.set({ findings: findings.toSpliced(at, 1, ...to) });
  const aside = offersRevision && (
    <Checkbox
      checked={revise}
      onChange={(revise) => draft.set({ revise })}
    >
      Ask for {head ? `v${version + 1}` : "the next version"} with this review
    </Checkbox>
  );
  return (
    <div onKeyDown={holdEnter}>
      <Form
        name="Review"
        action={startsTasks && start !== "never" ? "Approve and start" : "Submit review"}
        draft={draft}
        onSubmit={submit}
        onClose={onClose}
        aside={aside}
      >
        <div class="row" role="radiogroup" aria-label="Verdict">
          {VERDICTS.map(([value, label]) => (
            <label key={value} class="choice boxed">
              <input
                type="radio"
                name="verdict"
                checked={verdict === value}
                onChange={() => draft.set({ verdict: value })}
              />
              {label}
            </label>
          ))}
        </div>
        {verdict === "approve" && doubts.length > 0 && (
          <Notice tone="amber" alert text={`${doubts.join(", and ")}.`} />
        )}
        {startsTasks && (
          <GraphEditor
            project={artifact.project}
            tasks={tasks}
            start={start}
            onChange={draft.set}
          />
        )}
        <Editor label="Summary" placeholder="Leave a summary (optional)" draft={draft} focus />
        {findings.map((finding, at) => (
          <FindingFields
            key={at}
            finding={finding}
            onChange={(...to) => change(at, to)}
          />
        ))}
        <div>
          <Button look="quiet" icon={Plus} onClick={() => change(findings.length, [BLANK])}>
            Add finding
          </Button>
        </div>
      </Form>
    </div>
  );
}

function FindingFields(
  { finding, onChange }: { finding: Finding; onChange(...to: Finding[]): void },
): VNode {
  const field = (name: "severity" | "body"): { value: string; onInput(event: Event): void } => ({
    value: finding[name],
    onInput: ({ target }) => onChange({ ...finding, [name]: (target as HTMLInputElement).value }),
  });
  return (
    <div class="finding-fields">
      <select aria-label="Severity" {...field("severity")}>
        <Options of={SEVERITY_NAMES} />
      </select>
      <code class="muted clip">
        {describePlace(finding)}
        {finding.suggestion !== undefined && ", with a suggested change"}
      </code>
      <Button look="quiet" icon={Trash2} label="Remove finding" onClick={() => onChange()} />
      <textarea
        aria-label="Finding"
        placeholder="What is wrong, and what would fix it"
        required
        {...field("body")}
      />
    </div>
  );
}
