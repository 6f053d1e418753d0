import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import {
  CircleCheck,
  CircleDashed,
  CircleSlash,
  Clock,
  History,
  Pencil,
  Trash2,
} from "lucide-preact";
import { type Row, splitLines } from "../../core/change/rows.ts";
import { describePlace } from "../../core/change/wording.ts";
import type { CommentView } from "../../core/fold/comments.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { Finding, Place } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { capitalised } from "../format.ts";
import { write } from "../live.ts";
import { useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Form, useDraft } from "../ui/form.tsx";
import { Person, Time } from "../ui/people.tsx";
import { Badge, type Status, type Tone } from "../ui/status.tsx";
import { Composer } from "./composer.tsx";
import { usePainter, Visible } from "./paint.tsx";
import { useReviewing } from "./state.ts";

const SEVERITIES: Record<Finding["severity"], Tone> = {
  info: "blue",
  warning: "amber",
  error: "red",
};

/** The lines that a comment points at, and what it would put in their place. */
export function Excerpt({ place, quoted }: { place: Place; quoted: boolean }): VNode | null {
  const { code, suggestion, path = "" } = place;
  const rows = useMemo((): Row[] => [
    ...code?.split("\n").map((text): Row => ({
      sign: suggestion === undefined ? " " : "-",
      text,
    })) ?? [],
    ...splitLines(suggestion ?? "").map((text): Row => ({ sign: "+", text })),
  ], [code, suggestion]);
  const paint = usePainter(rows, path);
  if (suggestion === undefined && (!quoted || code === undefined)) return null;
  return (
    <div class="lines excerpt">
      {suggestion !== undefined && (
        <div class="fold">
          <span>Suggested change</span>
        </div>
      )}
      {rows.map((row, at) => (
        <div key={at} class={`one ${{ "+": "added", "-": "removed", " ": "" }[row.sign]}`}>
          <span class="text" data-sign={row.sign}>{paint(row)}</span>
        </div>
      ))}
    </div>
  );
}

function Severity({ of }: { of?: Finding["severity"] }): VNode | null {
  return of ? <b class={`severity ${SEVERITIES[of]}`}>{capitalised(of)}</b> : null;
}

function standing({ response, version }: CommentView, shown: number): Status | undefined {
  if (!response) return version < shown ? ["Not answered", "amber", CircleDashed] : undefined;
  return response.outcome === "addressed"
    ? [`Addressed in v${response.version}`, "green", CircleCheck]
    : [`Declined in v${response.version}`, "red", CircleSlash];
}

interface CommentProps {
  comment: CommentView;
  artifact: ArtifactSummary;
  /** It sits under its lines, and need not quote them. */
  inPlace?: boolean;
  outdated?: boolean;
}

export function Comment({ comment, artifact, inPlace = false, outdated }: CommentProps): VNode {
  const { me } = useSpace();
  const { id, author, createdAt, body, severity, version, response, replies } = comment;
  const draft = useDraft(`reply ${id}`, { body: "" });
  const [replying, setReplying] = useState(draft.values.body !== "");
  const [open, setOpen] = useState(response?.outcome !== "addressed");
  const status = standing(comment, artifact.version);
  const where = !inPlace && describePlace(comment);
  const reply = (): Promise<unknown> =>
    write("commentOnArtifact", { artifact: formatRef(artifact), replyTo: id, ...draft.values });
  return (
    <details
      class="note"
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      aria-label={`Comment ${id}`}
    >
      <summary>
        <Person did={author} />
        <Severity of={severity} />
        <Time at={createdAt} />
        {version < artifact.version && <span class="muted">on v{version}</span>}
        <span class="muted clip grow">{!open && firstLine(body)}</span>
        {outdated && <Badge of={["Outdated", "grey", History]} />}
        {status && <Badge of={status} />}
      </summary>
      <div class="note-part">
        {where && (
          <code class="muted">
            <Visible text={where} />
          </code>
        )}
        {comment.suggestion === undefined && <Excerpt place={comment} quoted={!inPlace} />}
        <Markdown text={body} />
        {comment.suggestion !== undefined && <Excerpt place={comment} quoted />}
      </div>
      {replies.map((each) => (
        <div key={each.uri} class="note-part">
          <div class="row">
            <Person did={each.author} />
            <Time at={each.createdAt} />
          </div>
          <Markdown text={each.body} />
        </div>
      ))}
      {response?.note && (
        <div class="note-part">
          <div class="row">
            <Person did={response.author} />
            <span class="muted">with v{response.version}</span>
          </div>
          <Markdown text={response.note} />
        </div>
      )}
      {me && (
        <div class="note-foot">
          {replying
            ? (
              <Form
                name="Reply"
                action="Reply"
                draft={draft}
                onSubmit={reply}
                onClose={() => setReplying(false)}
              >
                <Editor
                  label="Reply"
                  placeholder="Write a reply"
                  draft={draft}
                  focus={draft.values.body === ""}
                />
              </Form>
            )
            : <Button look="quiet" onClick={() => setReplying(true)}>Reply</Button>}
        </div>
      )}
    </details>
  );
}

/** A finding of the reader's own that goes out with their review. */
export function UnsentComment({ finding }: { finding: Finding }): VNode {
  const { unsent } = useReviewing();
  const [editing, setEditing] = useState(false);
  if (editing) {
    return (
      <Composer
        place={finding}
        editing={finding}
        onClose={() => setEditing(false)}
      />
    );
  }
  const remove = (): void =>
    unsent.set({ findings: unsent.values.findings.filter((it) => it !== finding) });
  return (
    <div class="note unsent" tabIndex={-1}>
      <div class="note-head">
        <Severity of={finding.severity} />
        <Badge of={["Goes with your review", "blue", Clock]} />
        <div class="grow" />
        <Button look="quiet" icon={Pencil} label="Edit comment" onClick={() => setEditing(true)} />
        <Button look="quiet" icon={Trash2} label="Remove comment" onClick={remove} />
      </div>
      <div class="note-part">
        <Markdown text={finding.body} />
        <Excerpt place={finding} quoted={false} />
      </div>
    </div>
  );
}
