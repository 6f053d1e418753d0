import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ImporterName } from "../../../core/issues/issue.ts";
import { outcomeOf } from "../../../core/issues/wording.ts";
import { write } from "../../live.ts";
import { site } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { Checkbox, Field, Form, Options, useDraft } from "../../ui/form.tsx";
import { toast } from "../../ui/toast.tsx";
import { ProjectField } from "../../work/project-field.tsx";

/** With its escapes, a larger file may not fit one call. */
const MAX_FILE_BYTES = 1_500_000;
const ASSUME_NEWER = "Take this for the newest export";
const SOURCES: [ImporterName, string][] = [
  ["github", "GitHub"],
  ["gitea", "Gitea or Forgejo"],
  ["gitlab", "GitLab"],
  ["file", "An export from Linear or Jira"],
];

export function ImportForm({ onClose }: { onClose(): void }): VNode {
  const { projects, private: closed } = useSpace();
  const [file, setFile] = useState<File>();
  const [publish, setPublish] = useState(false);
  const [assumeNewer, setAssumeNewer] = useState(false);
  // With no server, no forge can be read.
  const sources = site ? SOURCES.slice(-1) : SOURCES;
  const draft = useDraft("import", {
    from: sources[0][0],
    project: projects[0].uri,
    source: "",
    url: "",
    labels: "",
    state: "open" as "open" | "closed" | "all",
  }, { offered: () => ({ project: projects.map(({ uri }) => uri) }) });
  const { from, project, source, url, labels, state } = draft.values;
  const submit = async (): Promise<void> => {
    const input = {
      ...{ from, project, state, assumeNewer },
      ...from === "file" ? { source: await textOf(file!), url: url || undefined } : { source },
      label: labels.split(",").map((label) => label.trim()).filter(Boolean),
    };
    const result = await (publish ? write("publishIssues", input) : write("importIssues", input));
    const { left, undated, resumeAt = "" } = result;
    const done = outcomeOf(result, `"${ASSUME_NEWER}"`);
    if (undated > 0) throw new Error(done);
    if (left === 0) return toast(done);
    const time = new Date(resumeAt).toLocaleString();
    throw new Error(`${done} ${left} wait for your PDS's write limit; import again after ${time}`);
  };
  return (
    <Form name="Import issues" action="Import" draft={draft} onSubmit={submit} onClose={onClose}>
      <Field label="From" hint="Importing again updates the same goals.">
        <select {...draft.field("from")}>
          <Options of={sources} />
        </select>
      </Field>
      {from === "file"
        ? (
          <>
            <Field label="File">
              <input
                required
                type="file"
                accept=".csv,.tsv,.txt,.json"
                onChange={({ currentTarget }) => setFile(currentTarget.files?.[0])}
              />
            </Field>
            <Field label="Tracker's address" hint="Needed unless the file has links.">
              <input placeholder="https://linear.app/acme" {...draft.field("url")} />
            </Field>
            <Checkbox checked={assumeNewer} onChange={setAssumeNewer}>
              {ASSUME_NEWER}, where it has no dates
            </Checkbox>
          </>
        )
        : (
          <Field label="Repository or issue" hint="Leave it empty for the project's repository.">
            <input placeholder="owner/name, or a URL" {...draft.field("source")} />
          </Field>
        )}
      <Field label="Only with these labels">
        <input placeholder="bug, good first issue" {...draft.field("labels")} />
      </Field>
      <Field label="State">
        <select {...draft.field("state")}>
          <Options of={[["open", "Open"], ["closed", "Closed"], ["all", "All"]]} />
        </select>
      </Field>
      <ProjectField draft={draft} />
      {!closed && (
        <Checkbox checked={publish} onChange={setPublish}>
          Publish them even if they are not public. Anyone can read this space.
        </Checkbox>
      )}
    </Form>
  );
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is over ${MAX_FILE_BYTES} bytes; use \`radial import file\``);
  }
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; save it as UTF-8 and try again`);
  }
}
