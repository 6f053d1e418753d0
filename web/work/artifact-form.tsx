import type { VNode } from "preact";
import { formatRef } from "../../core/records/uri.ts";
import type { RequestRow } from "../../core/operations/pages/rows.ts";
import { write } from "../live.ts";
import { Editor } from "../text/editor.tsx";
import { Field, Form, useDraft } from "../ui/form.tsx";

/** For a person who does a request's work themselves. */
export function ArtifactForm(
  { request, onClose }: { request: RequestRow; onClose(): void },
): VNode {
  const blank = { title: "", body: "", branch: "", commit: "", pr: "" };
  const draft = useDraft(`artifact ${request.uri}`, blank);
  const { title, body, branch, commit, pr } = draft.values;
  const submit = (): Promise<unknown> =>
    write("postArtifact", {
      request: formatRef(request),
      title,
      body,
      branch: branch.trim() || undefined,
      commit: commit.trim() || undefined,
      pr: pr.trim() || undefined,
    });
  return (
    <Form name="Submit work" action="Submit" draft={draft} onSubmit={submit} onClose={onClose}>
      <Field label="Title">
        <input required {...draft.field("title")} />
      </Field>
      <Editor label="Body" placeholder="Write in Markdown" draft={draft} />
      {request.producesCode && (
        <div class="fields">
          <Field label="Branch">
            <input {...draft.field("branch")} />
          </Field>
          <Field label="Commit">
            <input {...draft.field("commit")} />
          </Field>
          <Field label="Pull request">
            <input type="url" {...draft.field("pr")} />
          </Field>
        </div>
      )}
    </Form>
  );
}
