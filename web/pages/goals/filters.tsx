import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Bookmark, Tag, Trash2, X } from "lucide-preact";
import { nameKey } from "../../../core/fold/rules.ts";
import type { SavedView } from "../../../core/fold/views.ts";
import { write } from "../../live.ts";
import { type Query, searchOf, useQuery } from "../../query.ts";
import { href, type InputOf } from "../../server.ts";
import { type Space, useSpace } from "../../space.ts";
import { Button } from "../../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../../ui/dialog.tsx";
import { Checkbox, Field, Form, Options, toggled, useDraft } from "../../ui/form.tsx";
import { Tabs } from "../../ui/layout.tsx";
import { SearchBox } from "../../ui/search-box.tsx";
import { Label, STAGES } from "../../ui/status.tsx";
import { LabelPicker } from "./label-picker.tsx";

export type Filter = Omit<InputOf<"goals">, "page"> & {
  state: SavedView["state"];
  label: string[];
};

const STATES: [Filter["state"], string][] = [["live", "Open"], ["ended", "Closed"], ["all", "All"]];

export function filterOf(query: Query, { projects }: Space): Filter {
  return {
    state: STATES.find(([state]) => state === query.get("state"))?.[0] ?? "live",
    stage: Object.keys(STAGES).find((stage) => stage === query.get("stage")) as Filter["stage"],
    project: projects.find(({ id }) => id === query.get("project"))?.uri,
    label: query.all("label"),
    search: query.get("q"),
  };
}

export function viewUrl({ projects }: Space, view: SavedView): string {
  const { id, state, labels, project, search: q, stage, layout } = view;
  const projectId = projects.find(({ uri }) => uri === project)?.id;
  return href(
    `/goals${searchOf({ view: id, state, label: labels, project: projectId, q, stage, layout })}`,
  );
}

export function Filters({ filter, view }: { filter: Filter; view?: SavedView }): VNode {
  const { projects, me } = useSpace();
  const query = useQuery();
  const { state, stage, label: labels, search: text = "" } = filter;
  const change = (changes: Parameters<Query["set"]>[0]): void =>
    query.set({ ...changes, page: undefined });
  const toggle = (label: string, on: boolean): void =>
    change({ label: toggled(labels, label, on) });
  const states = STATES.map(([value, label]) => ({
    label,
    url: query.with({
      state: value === "live" ? undefined : value,
      stage: undefined,
      page: undefined,
    }),
    current: value === state,
  }));
  return (
    <div class="filters">
      <Tabs name="State" tabs={states} />
      <SearchBox label="Search goals" value={text} onChange={(q) => change({ q })} />
      {projects.length > 1 && (
        <select
          class="small"
          aria-label="Project"
          value={query.get("project") ?? ""}
          onChange={(e) => change({ project: e.currentTarget.value })}
        >
          <option value="">All projects</option>
          <Options of={projects.map(({ id, name }) => [id, name])} />
        </select>
      )}
      <DialogButton icon={Tag} text="Labels" title="Filter by label" hotkey="l">
        {() => <LabelPicker state={state} chosen={labels} verb="Filter by" onToggle={toggle} />}
      </DialogButton>
      {stage && (
        <Button icon={X} onClick={() => change({ stage: undefined })}>{STAGES[stage][0]}</Button>
      )}
      {labels.map((label) => (
        <Label key={label} name={label}>
          <button
            type="button"
            aria-label={`Remove the filter ${label}`}
            onClick={() => toggle(label, false)}
          >
            <X />
          </button>
        </Label>
      ))}
      <div class="grow" />
      {view && view.author === me?.did && (
        <ConfirmButton
          look="quiet"
          icon={Trash2}
          text="Delete view"
          title="Delete this view"
          onConfirm={() => write("deleteView", { name: view.name })}
        >
          “{view.name}” goes from everyone's sidebar. Its goals stay.
        </ConfirmButton>
      )}
      {me && (
        <DialogButton look="quiet" icon={Bookmark} text="Save view" title="Save this view">
          {(close) => <SaveViewForm filter={filter} view={view} onClose={close} />}
        </DialogButton>
      )}
    </div>
  );
}

function SaveViewForm(
  { filter, view, onClose }: { filter: Filter; view?: SavedView; onClose(): void },
): VNode {
  const { views, me } = useSpace();
  const query = useQuery();
  const draft = useDraft(`view ${view?.id}`, { name: view?.name ?? "" }, { editing: true });
  const [agreed, setAgreed] = useState<string>();
  const { name } = draft.values;
  const taken = views.find((it) => it.author === me?.did && nameKey(it.name) === nameKey(name));
  const layout = query.get("layout") === "board" ? "board" : undefined;
  const submit = async (): Promise<void> => {
    query.set({ view: (await write("saveView", { ...filter, name, layout })).id });
  };
  return (
    <Form
      name="Save view"
      action={taken && taken === view ? "Update view" : "Save"}
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field
        label="Name"
        hint="A view keeps the filters, the search and the layout. Everyone in the space sees it."
      >
        <input required {...draft.field("name")} />
      </Field>
      {taken && taken !== view && (
        <Checkbox
          required
          checked={agreed === taken.id}
          onChange={(on) => setAgreed(on ? taken.id : undefined)}
        >
          Replace the view “{taken.name}” that you already have
        </Checkbox>
      )}
    </Form>
  );
}
