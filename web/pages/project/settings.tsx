import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { Plus, Trash2 } from "lucide-preact";
import type { ProjectView } from "../../../core/fold/views.ts";
import type { Check } from "../../../core/records/types.ts";
import { typeTitle } from "../../format.ts";
import { write } from "../../live.ts";
import { href } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { Button } from "../../ui/button.tsx";
import { Checkbox, Field, Form, toggled, useDraft } from "../../ui/form.tsx";
import { toast } from "../../ui/toast.tsx";
import { FixUpField, numberIn } from "../../work/fix-up.tsx";

/** Edits a project, or with none, creates one. */
export function ProjectForm(
  { project, onClose }: { project?: ProjectView; onClose?(): void },
): VNode {
  const { types } = useSpace();
  const { route } = useLocation();
  const { name = "", gitUrl = "", defaultBranch = "", setup = "", ...lists } = project ??
    {} as Partial<ProjectView>;
  const draft = useDraft(`project ${project?.uri}`, {
    name,
    gitUrl,
    defaultBranch,
    setup,
    checks: lists.checks ?? [],
    autoReview: lists.autoReview ?? [],
    fixUp: String(lists.fixUp ?? 0),
  }, { editing: project !== undefined });
  const { checks, autoReview } = draft.values;
  const change = (at: number, ...to: Check[]): void =>
    draft.set({ checks: checks.toSpliced(at, 1, ...to) });
  const submit = async (): Promise<void> => {
    if (!project) {
      const fixUp = numberIn(draft.values.fixUp) || undefined;
      const { id } = await write("createProject", { ...draft.values, fixUp });
      return route(href(`/projects/${id}`));
    }
    if (!draft.dirty) return toast("Nothing has been changed.");
    const fixUp = numberIn(draft.changes.fixUp);
    await write("editProject", { project: project.uri, ...draft.changes, fixUp });
    toast("The settings were saved.");
  };
  return (
    <Form
      name="Project settings"
      action={project ? "Save settings" : "Create project"}
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <div class="fields">
        <Field label="Name">
          <input required {...draft.field("name")} />
        </Field>
        <Field label="Default branch">
          <input placeholder="Automatic" {...draft.field("defaultBranch")} />
        </Field>
      </div>
      <Field label="Git URL">
        <input required placeholder="https://github.com/acme/app" {...draft.field("gitUrl")} />
      </Field>
      <Field
        label="Setup command"
        hint="Runs in the checkout before each turn and before the checks."
      >
        <textarea class="mono" placeholder="npm ci" {...draft.field("setup")} />
      </Field>
      <fieldset>
        <legend>Checks</legend>
        <small>Run on every implementation.</small>
        {checks.map((check, at) => (
          <div key={at} class="check-fields">
            <input
              aria-label="Check name"
              placeholder="test"
              required
              value={check.name}
              onInput={(e) => change(at, { ...check, name: e.currentTarget.value })}
            />
            <textarea
              aria-label="Check command"
              class="mono"
              placeholder="npm test"
              required
              value={check.command}
              onInput={(e) => change(at, { ...check, command: e.currentTarget.value })}
            />
            <Button look="quiet" icon={Trash2} label="Remove check" onClick={() => change(at)} />
          </div>
        ))}
        <div>
          <Button icon={Plus} onClick={() => change(checks.length, { name: "", command: "" })}>
            Add check
          </Button>
        </div>
      </fieldset>
      <FixUpField draft={draft} held={project?.fixUp} />
      <fieldset>
        <legend>Automatic review</legend>
        <small>An agent reviews each new version of these types.</small>
        <div class="choices">
          {types.map(({ name }) => (
            <Checkbox
              key={name}
              checked={autoReview.includes(name)}
              onChange={(on) => draft.set({ autoReview: toggled(autoReview, name, on) })}
            >
              {typeTitle(name)}
            </Checkbox>
          ))}
        </div>
      </fieldset>
    </Form>
  );
}
