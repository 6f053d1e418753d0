import type { ComponentChildren, VNode } from "preact";
import { CircleCheck, Copy, FolderGit2, Pencil, Plus, RotateCcw, Tag } from "lucide-preact";
import type { GoalView } from "../../../core/fold/views.ts";
import { formatRef } from "../../../core/records/uri.ts";
import { costOf } from "../../../core/text/money.ts";
import { plural } from "../../../core/text/plural.ts";
import { capitalised, quantity } from "../../format.ts";
import { useRead, write } from "../../live.ts";
import { searchOf, useQuery } from "../../query.ts";
import { href } from "../../server.ts";
import { mayChange, useSpace } from "../../space.ts";
import { Editor } from "../../text/editor.tsx";
import { Link } from "../../text/link.tsx";
import { Markdown } from "../../text/markdown.tsx";
import { Button } from "../../ui/button.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, Options, useDraft } from "../../ui/form.tsx";
import { Page, Pending, Section } from "../../ui/layout.tsx";
import { Person, Time } from "../../ui/people.tsx";
import { Badge, Label, STAGES, STALLED } from "../../ui/status.tsx";
import { copy } from "../../ui/toast.tsx";
import { Community } from "../../work/community.tsx";
import { TaskGraph } from "../../work/graph.tsx";
import { RequestForm, type Target } from "../../work/request-form.tsx";
import { LEASE_POLL_MS } from "../../work/request.tsx";
import { Thread } from "../../work/thread.tsx";
import { Work } from "../../work/units.tsx";
import { GoalSchedules } from "../schedules.tsx";
import { LabelPicker } from "./label-picker.tsx";

const PEOPLE_SHOWN = 8;
const DISPOSITIONS = ["completed", "abandoned", "duplicate"] as const;

export function GoalPage({ id }: { id: string }): VNode {
  const space = useSpace();
  const { me } = space;
  const query = useQuery();
  const wanted = { page: query.page("page"), around: query.get("message") };
  const { data: target, error } = useRead("target", { kind: "goal", id, ...wanted }, LEASE_POLL_MS);
  if (!target?.goal) return <Pending error={error} />;
  const { goal, units, requests } = target;
  const steps = me &&
    (goal.state === "ended"
      ? (
        <Button icon={RotateCcw} hotkey="x" onClick={() => write("reopenGoal", { goal: goal.uri })}>
          Reopen goal
        </Button>
      )
      : (
        <>
          <DialogButton icon={CircleCheck} text="Close goal" title="Close the goal" hotkey="x">
            {(close) => <CloseForm goal={goal} onClose={close} />}
          </DialogButton>
          <DialogButton
            look="primary"
            icon={Plus}
            text="Request work"
            title="Request work"
            hotkey="r"
          >
            {(close) => <RequestForm target={target} onClose={close} />}
          </DialogButton>
        </>
      ));
  const actions = (
    <>
      {(goal.issue ? me : mayChange(space, goal)) && (
        <DialogButton icon={Pencil} look="quiet" title="Edit the goal">
          {(close) => <EditForm goal={goal} onClose={close} />}
        </DialogButton>
      )}
      {steps}
    </>
  );
  return (
    <Page
      title={goal.title}
      parent={{ title: "Goals", path: "/goals" }}
      crumb={goal.id}
      actions={actions}
    >
      <div class="scroller goal">
        <div class="goal-intro">
          <h1 class="title">
            <bdi>{goal.title}</bdi>
          </h1>
          {goal.body && <Markdown text={goal.body} />}
          {goal.issue?.body && (
            <Section title="From the issue">
              <Markdown text={goal.issue.body} />
            </Section>
          )}
        </div>
        <Facts target={target} goal={goal} />
        <div class="goal-work">
          <TaskGraph target={target} />
          <GoalSchedules goal={goal.uri} />
          <Section title="Work" count={units.length}>
            {units.length + requests.length === 0 && (
              <p class="hint">
                Nothing has been asked for yet. Choose <b>Request work</b>{" "}
                to have an agent write a plan.
              </p>
            )}
            <Work
              units={units.toReversed()}
              requests={requests}
              expanded={(unit) => unit === units.at(-1)}
            />
          </Section>
          <Thread target={target} />
          <Community target={target} />
        </div>
      </div>
    </Page>
  );
}

function Facts(
  { target: { people, spend, stalled }, goal }: { target: Target; goal: GoalView },
): VNode {
  const { me, projects } = useSpace();
  const project = projects.find(({ uri }) => uri === goal.project);
  const [stage, tone, icon] = stalled ? STALLED : STAGES[goal.stage];
  const toggle = (label: string, on: boolean): Promise<unknown> =>
    write("labelGoal", { goal: goal.uri, [on ? "add" : "remove"]: [label] });
  return (
    <dl class="facts">
      <Fact name="Status">
        <Badge of={[goal.disposition ? `${stage}: ${goal.disposition}` : stage, tone, icon]} />
      </Fact>
      <Fact name="Project">
        <a class="row tight" href={href(`/projects/${project?.id}`)}>
          <FolderGit2 class="faint" />
          <span class="clip">{project?.name}</span>
        </a>
      </Fact>
      <Fact name="Labels">
        {goal.labels.map((label) => (
          <a key={label} href={href(`/goals${searchOf({ label })}`)}>
            <Label name={label} />
          </a>
        ))}
        {me && (
          <DialogButton
            look="quiet"
            icon={Tag}
            text={goal.labels.length > 0 ? undefined : "Add labels"}
            title="Edit labels"
            hotkey="l"
          >
            {() => <LabelPicker chosen={goal.labels} verb="Create" onToggle={toggle} />}
          </DialogButton>
        )}
      </Fact>
      <Fact name="People" stacked>
        {people.slice(0, PEOPLE_SHOWN).map((did) => <Person key={did} did={did} />)}
        {people.length > PEOPLE_SHOWN && (
          <span class="muted">and {people.length - PEOPLE_SHOWN} more</span>
        )}
      </Fact>
      {spend.turns > 0 && (
        <Fact name="Spend">
          <b>{costOf(spend)}</b>
          <span class="muted">{quantity(spend.tokens)} tokens, {plural(spend.turns, "turn")}</span>
        </Fact>
      )}
      <Fact name="Opened">
        <Time at={goal.createdAt} />
        <Button
          look="quiet"
          icon={Copy}
          label="Copy the goal's ref"
          onClick={() => copy(formatRef(goal))}
        />
      </Fact>
      {goal.issue && (
        <Fact name="Issue">
          <Link to={goal.issue.url ?? ""}>{goal.issue.key}</Link>
        </Fact>
      )}
      {goal.origin && (
        <Fact name="Origin">
          <code class="clip" title={formatRef(goal.origin)}>{goal.origin.uri}</code>
        </Fact>
      )}
    </dl>
  );
}

function Fact(
  { name, stacked, children }: { name: string; stacked?: boolean; children: ComponentChildren },
): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd class={stacked ? "stacked" : ""}>{children}</dd>
    </div>
  );
}

function EditForm({ goal, onClose }: { goal: GoalView; onClose(): void }): VNode {
  const draft = useDraft(`edit ${goal.uri}`, { title: goal.title, body: goal.body }, {
    editing: true,
  });
  const submit = async (): Promise<unknown> =>
    draft.dirty && await write("editGoal", { goal: goal.uri, ...draft.changes });
  return (
    <Form name="Edit the goal" action="Save" draft={draft} onSubmit={submit} onClose={onClose}>
      <Field label="Title">
        <input required {...draft.field("title")} />
      </Field>
      <Editor label="Description" placeholder="Context and acceptance criteria" draft={draft} />
    </Form>
  );
}

function CloseForm({ goal, onClose }: { goal: GoalView; onClose(): void }): VNode {
  const draft = useDraft("close", {
    disposition: DISPOSITIONS[0] as (typeof DISPOSITIONS)[number],
  });
  const { unsettled } = goal.counts;
  const submit = (): Promise<unknown> => write("closeGoal", { goal: goal.uri, ...draft.values });
  return (
    <Form
      name="Close the goal"
      action="Close goal"
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field
        label="Close as"
        hint={unsettled > 0
          ? `${plural(unsettled, "request")} will stop until it is reopened.`
          : undefined}
      >
        <select {...draft.field("disposition")}>
          <Options of={DISPOSITIONS.map((value) => [value, capitalised(value)])} />
        </select>
      </Field>
    </Form>
  );
}
