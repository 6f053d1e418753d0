import type { VNode } from "preact";
import { Plus, Trash2 } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import type { ArtifactSummary, ReviewView } from "../../core/fold/views.ts";
import type { Finding } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { write } from "../live.ts";
import { Editor } from "../text/editor.tsx";
import { Button } from "../ui/button.tsx";
import { Checkbox, Form, Options, useDraft } from "../ui/form.tsx";
import { toast } from "../ui/toast.tsx";

type TypedFinding = Record<"path" | "line" | "body", string> & Pick<Finding, "severity">;

const VERDICTS: [ReviewView["verdict"], string][] = [
  ["approve", "Approve"],
  ["request_changes", "Request changes"],
];
const BLANK: TypedFinding = { severity: "warning", path: "", line: "", body: "" };

interface VerdictFormProps {
  artifact: ArtifactSummary;
  /** Whether to offer to commission the next version. */
  revisable: boolean;
  onClose(): void;
}

export function VerdictForm({ artifact, revisable, onClose }: VerdictFormProps): VNode {
  const draft = useDraft(`verdict ${artifact.uri}`, {
    verdict: "approve" as ReviewView["verdict"],
    body: "",
    findings: [] as TypedFinding[],
    revise: true,
  });
  const { verdict, body, findings, revise } = draft.values;
  const offersRevision = revisable && verdict === "request_changes";
  const submit = async (): Promise<void> => {
    const subject = formatRef(artifact);
    await write("postReview", {
      subject,
      verdict,
      body,
      findings: findings.map(({ path, line, ...rest }) => (
        { ...rest, path: path.trim() || undefined, line: line ? Number(line) : undefined }
      )),
    });
    if (!offersRevision || !revise) return;
    // The review stands by now, so sending the form again would post it twice.
    await write("reviseArtifact", { artifact: subject }).catch((error) =>
      toast(`The review was posted, but no revision was requested: ${messageOf(error)}`, "failure")
    );
  };
  const change = (at: number, to: TypedFinding[]): void =>
    draft.set({ findings: findings.toSpliced(at, 1, ...to) });
  const aside = offersRevision && (
    <Checkbox
      checked={revise}
      onChange={(revise) => draft.set({ revise })}
    >
      Ask for {artifact.head ? `v${artifact.version + 1}` : "the next version"} with this review
    </Checkbox>
  );
  return (
    <Form
      name="Review"
      action="Submit review"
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
  );
}

function FindingFields(
  { finding, onChange }: { finding: TypedFinding; onChange(...to: TypedFinding[]): void },
): VNode {
  const field = (name: keyof TypedFinding): { value: string; onInput(event: Event): void } => ({
    value: finding[name],
    onInput: ({ target }) => onChange({ ...finding, [name]: (target as HTMLInputElement).value }),
  });
  return (
    <div class="finding-fields">
      <select aria-label="Severity" {...field("severity")}>
        <Options of={[["info", "Info"], ["warning", "Warning"], ["error", "Error"]]} />
      </select>
      <input aria-label="File" placeholder="File (optional)" {...field("path")} />
      <input aria-label="Line" placeholder="Line" type="number" min={1} {...field("line")} />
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
