import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { write } from "../../live.ts";
import { href } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { Editor } from "../../text/editor.tsx";
import { Field, Form, useDraft } from "../../ui/form.tsx";
import { ProjectField } from "../../work/project-field.tsx";

export function NewGoalForm({ onClose }: { onClose(): void }): VNode {
  const { projects } = useSpace();
  const { route, path, query } = useLocation();
  const nearby = projects.find(({ id }) =>
    id === query.project || path.includes(`/projects/${id}`)
  );
  const draft = useDraft("goal", { project: (nearby ?? projects[0]).uri, title: "", body: "" }, {
    offered: () => ({ project: projects.map(({ uri }) => uri) }),
  });
  const submit = async (): Promise<void> => {
    route(href(`/goals/${(await write("createGoal", draft.values)).id}`));
  };
  return (
    <Form name="New goal" action="Create goal" draft={draft} onSubmit={submit} onClose={onClose}>
      <Field label="Title">
        <input
          required
          placeholder="What should be true when this is done?"
          {...draft.field("title")}
        />
      </Field>
      <Editor
        label="Description"
        placeholder="Context and acceptance criteria, in Markdown"
        draft={draft}
      />
      <ProjectField draft={draft} />
    </Form>
  );
}
