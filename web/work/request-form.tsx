// The ways to commission work: a request, a revision, and a question for an agent.
import type { VNode } from "preact";
import { capableAgents } from "../../core/claims/rank.ts";
import { isBuiltInTurn } from "../../core/fold/rules.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { defaultInputs } from "../../core/operations/default-inputs.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { typeTitle } from "../format.ts";
import { write } from "../live.ts";
import type { OutputOf } from "../server.ts";
import { nameIn, type Space, under, useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { Checkbox, type Draft, Field, Form, Options, toggled, useDraft } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";
import { AttemptsField, attemptsIn, ONE_ATTEMPT, RivalFields } from "./attempt-fields.tsx";
import { ChoiceFields, choiceIn, choicesFor, NO_CHOICE } from "./choice-fields.tsx";
import { FixUpField, numberIn } from "./fix-up.tsx";
import { InputChoice } from "./inputs.tsx";

export type Target = OutputOf<"target">;

const MAX_INPUTS_OFFERED = 20;

interface Closing {
  onClose(): void;
}

export function RequestForm(
  { target, type: given, onClose }: Closing & { target: Target; type?: string },
): VNode {
  const space = useSpace();
  const types = space.types.filter(({ scope }) => scope === (target.goal ? "goal" : "project"));
  const heads = target.units.map(({ versions }) => versions.at(-1)!);
  const planned = heads.some((head) => head.type === "plan" && head.approval === "approved");
  const natural = types.find(({ name }) => name === (planned ? "implementation" : "plan"));
  const pending = target.requests.filter((it) => it.unsettled && !isBuiltInTurn(it.type));
  const draft = useDraft(`request ${target.uri} ${given}`, {
    type: given ?? (natural ?? types[0])?.name ?? "",
    assignee: "",
    after: "",
    base: "",
    ...ONE_ATTEMPT,
    fixUp: "",
    basedOn: undefined as string[] | undefined,
    body: "",
  }, {
    offered: ({ type }) => ({
      ...offersFor(space, type),
      type: types.map(({ name }) => name),
      after: pending.map(({ uri }) => uri),
    }),
  });
  const { type, assignee, after, base, body } = draft.values;
  const chosen = types.find(({ name }) => name === type);
  const [rivalled, revisable] = [
    chosen?.lifecycle !== "living",
    chosen?.lifecycle !== "append-only",
  ];
  const basedOn = draft.values.basedOn ??
    defaultInputs(chosen, after, heads).map(({ uri }) => uri);
  const offered = heads.filter((head) => head.type !== type)
    .filter(({ uri }, at, all) => at >= all.length - MAX_INPUTS_OFFERED || basedOn.includes(uri));
  const submit = (): Promise<unknown> =>
    write("createRequest", {
      ...under(target.uri),
      type,
      assignee: assignee || undefined,
      after: after || undefined,
      base: base.trim() || undefined,
      ...rivalled ? attemptsIn(draft.values) : choiceIn(draft.values),
      fixUp: revisable ? numberIn(draft.values.fixUp) : undefined,
      basedOn: offered.filter(({ uri }) => basedOn.includes(uri)).map(formatRef),
      body,
    });
  return (
    <Form
      name="Request work"
      action="Send request"
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <div class="fields">
        <Field label="Type" hint={chosen?.description}>
          <select {...draft.field("type")}>
            <Options of={types.map(({ name }) => [name, typeTitle(name)])} />
          </select>
        </Field>
        <Assignee type={type} draft={draft} />
        <BaseBranch draft={draft} unset="Automatic" />
      </div>
      <div class="fields">
        {rivalled && <AttemptsField draft={draft} />}
        {revisable && <FixUpField draft={draft} unset="As the project says" />}
      </div>
      <ChoiceFields type={type} draft={draft} unset="Default" />
      {rivalled && (
        <RivalFields
          type={type}
          values={draft.values}
          onChange={(rivals) => draft.set({ rivals })}
        />
      )}
      <Editor
        label="Instructions"
        placeholder="Anything the agent should know (optional)"
        draft={draft}
        focus
      />
      {offered.length > 0 && (
        <fieldset>
          <legend>Based on</legend>
          {offered.map(({ uri, type, version, title }) => (
            <Checkbox
              key={uri}
              checked={basedOn.includes(uri)}
              onChange={(on) => draft.set({ basedOn: toggled(basedOn, uri, on) })}
            >
              <span class="clip">{typeTitle(type)} v{version}: {title}</span>
            </Checkbox>
          ))}
        </fieldset>
      )}
      {pending.length > 0 && (
        <Field label="Start">
          <select {...draft.field("after")}>
            <option value="">At once</option>
            <Options
              of={pending.map((it) => [it.uri, `Once the ${it.type} ${it.id} is approved`])}
            />
          </select>
        </Field>
      )}
      <Coverage type={type} assignee={assignee} />
    </Form>
  );
}

export function ReviseForm({ artifact, onClose }: Closing & { artifact: ArtifactSummary }): VNode {
  const space = useSpace();
  const draft = useDraft(`revise ${artifact.unit}`, {
    assignee: "",
    base: "",
    chosen: {} as Record<string, string>,
    ...NO_CHOICE,
    fixUp: "",
    body: "",
  }, { offered: () => offersFor(space, artifact.type) });
  const { assignee, base, chosen, body } = draft.values;
  const submit = (): Promise<unknown> =>
    write("reviseArtifact", {
      basedOn: artifact.inputs.flatMap(({ uri }) => chosen[uri] || []),
      artifact: formatRef(artifact),
      fixUp: numberIn(draft.values.fixUp),
      ...choiceIn(draft.values),
      base: base.trim() || undefined,
      assignee: assignee || undefined,
      body,
    });
  return (
    <Form name="Revise" action="Request revision" draft={draft} onSubmit={submit} onClose={onClose}>
      <div class="fields">
        <Assignee type={artifact.type} draft={draft} unset="As before" />
        <BaseBranch draft={draft} unset={artifact.base ?? "As before"} />
        <FixUpField draft={draft} unset="As the project says" />
      </div>
      {artifact.inputs.map((input) => (
        <InputChoice
          key={input.uri}
          artifact={artifact}
          input={input}
          value={chosen[input.uri] ?? ""}
          onChange={(uri) => draft.set({ chosen: { ...chosen, [input.uri]: uri } })}
        />
      ))}
      <ChoiceFields type={artifact.type} draft={draft} unset="As before" />
      <Editor
        label="Instructions"
        placeholder="What should change? The reviews go with it."
        draft={draft}
        focus
      />
    </Form>
  );
}

interface AskProps extends Closing {
  target: string;
  /** A `review` of an artifact, or an `answer`, perhaps to a message or about an artifact. */
  type: "review" | "answer";
  subject?: Ref;
  basedOn?: Ref;
}

export function AskForm({ target, type, subject, basedOn, onClose }: AskProps): VNode {
  const about = (subject ?? basedOn)?.uri ?? target;
  const space = useSpace();
  const draft = useDraft(`${type} ${about}`, { assignee: "", body: "" }, {
    offered: () => offersFor(space, type),
  });
  const { assignee, body } = draft.values;
  const submit = (): Promise<unknown> =>
    write("createRequest", {
      ...under(target),
      type,
      subject: subject && formatRef(subject),
      basedOn: basedOn && [formatRef(basedOn)],
      assignee: assignee || undefined,
      body,
    });
  const placeholder = subject
    ? "Anything to look at in particular (optional)"
    : "The agent reads the repository and replies in the thread";
  return (
    <Form name="Ask" action="Ask" draft={draft} onSubmit={submit} onClose={onClose}>
      <Assignee type={type} draft={draft} />
      <Editor label="Question" placeholder={placeholder} draft={draft} focus />
      <Coverage type={type} assignee={assignee} />
    </Form>
  );
}

function humansIn({ members }: Space): string[] {
  return members.filter(({ kind }) => kind === "human").map(({ did }) => did);
}

function offersFor(
  space: Space,
  type: string,
): ReturnType<typeof choicesFor> & { assignee: string[] } {
  const assignee = [...capableAgents(space.agents, type), ...humansIn(space)];
  return { ...choicesFor(space.agents, type), assignee };
}

function Assignee({ type, draft, unset = "Any agent" }: {
  type: string;
  draft: Pick<Draft<{ assignee: string }>, "field">;
  unset?: string;
}): VNode {
  const space = useSpace();
  const named = (dids: string[]): [string, string][] =>
    dids.map((did) => [did, nameIn(space, did)]);
  return (
    <Field label="Assignee">
      <select {...draft.field("assignee")}>
        <option value="">{unset}</option>
        <optgroup label="Agents">
          <Options of={named(capableAgents(space.agents, type))} />
        </optgroup>
        <optgroup label="People">
          <Options of={named(humansIn(space))} />
        </optgroup>
      </select>
    </Field>
  );
}

function BaseBranch(
  { draft, unset }: { draft: Pick<Draft<{ base: string }>, "field">; unset: string },
): VNode {
  return (
    <Field label="Base branch">
      <input placeholder={unset} autocapitalize="off" spellcheck={false} {...draft.field("base")} />
    </Field>
  );
}

function Coverage({ type, assignee }: { type: string; assignee: string }): VNode | null {
  const { agents } = useSpace();
  if (assignee || capableAgents(agents, type).length > 0) return null;
  return (
    <Notice
      tone="amber"
      text={`No agent here takes ${type} requests, so this will wait for one.`}
    />
  );
}
