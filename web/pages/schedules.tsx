import type { VNode } from "preact";
import { CalendarClock, CircleCheck, CirclePause, CircleSlash, Plus } from "lucide-preact";
import type { ScheduleView } from "../../core/fold/views.ts";
import { inZone } from "../../core/text/zoned.ts";
import { typeTitle } from "../format.ts";
import { useRead, write } from "../live.ts";
import { href, type OutputOf } from "../server.ts";
import { mayChange, useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { Markdown } from "../text/markdown.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Field, Form, Options, useDraft } from "../ui/form.tsx";
import { Empty, Notice, Page, Pending, Section, Some } from "../ui/layout.tsx";
import { Person, Time } from "../ui/people.tsx";
import { Badge, type Status, WORKING } from "../ui/status.tsx";
import { ChoiceFields, choiceIn, choicesFor, NO_CHOICE } from "../work/choice-fields.tsx";
import { FixUpField, numberIn } from "../work/fix-up.tsx";
import { LEASE_POLL_MS } from "../work/request.tsx";
import { ProjectField } from "../work/project-field.tsx";

const MOST_LISTED = 500;

const STATES: Record<ScheduleView["state"], Status> = {
  active: ["Active", "green", CalendarClock],
  busy: ["Run under way", WORKING[1], WORKING[2]],
  paused: ["Paused", "amber", CirclePause],
  spent: ["Spent", "grey", CircleCheck],
  removed: ["Removed", "grey", CircleSlash],
};

export function SchedulesPage(): VNode {
  const { me, projects } = useSpace();
  const { data, error } = useRead("listSchedules", { limit: MOST_LISTED }, LEASE_POLL_MS);
  if (!data) return <Pending error={error} />;
  const actions = me && projects.length > 0 && (
    <DialogButton look="primary" icon={Plus} text="New schedule" title="New schedule" hotkey="n">
      {(close) => <ScheduleForm onClose={close} />}
    </DialogButton>
  );
  return (
    <Page title="Schedules" actions={actions}>
      {data.items.length === 0
        ? (
          <Empty icon={CalendarClock} title="No schedules">
            <p>
              A schedule has agents do the same work at set times, such as updating dependencies.
            </p>
          </Empty>
        )
        : (
          <div class="scroller">
            <div class="column">
              <Some of={data.items}>{(it) => <ScheduleCard key={it.uri} schedule={it} />}</Some>
              {data.more && (
                <Notice tone="grey" text={`Only the newest ${MOST_LISTED} are shown.`} />
              )}
            </div>
          </div>
        )}
    </Page>
  );
}

/** On a goal's page. */
export function GoalSchedules({ goal }: { goal: string }): VNode | null {
  const items = useRead("listSchedules", { goal }, LEASE_POLL_MS).data?.items ?? [];
  if (items.length === 0) return null;
  return (
    <Section title="Schedules">
      {items.map((it) => <ScheduleCard key={it.uri} schedule={it} />)}
    </Section>
  );
}

function ScheduleCard(
  { schedule }: { schedule: OutputOf<"listSchedules">["items"][number] },
): VNode {
  const { uri, id, title, body, cron, timezone, state, next, last, why, allowance } = schedule;
  return (
    <article class="card" aria-label={`Schedule: ${title}`}>
      <div class="card-head">
        <h2 class="grow">
          <a href={href(`/go?to=${id}`)}>
            <bdi>{title}</bdi>
          </a>
        </h2>
        <Badge of={STATES[state]} />
        {mayChange(useSpace(), schedule) && (
          <ConfirmButton
            look="quiet"
            text="Remove"
            title="Remove this schedule"
            onConfirm={() => write("removeSchedule", { schedule: uri })}
          >
            No further run starts, and one that is under way stops. Earlier results stay.
          </ConfirmButton>
        )}
      </div>
      <div class="meta">
        <Person did={schedule.author} />
        <span>{typeTitle(allowance.terms.type)}</span>
        <code>{cron}</code>
        <span class="muted">{timezone}</span>
        <span class="muted">{allowance.used} of {allowance.turns} runs</span>
      </div>
      <div class="meta">
        {next && <span>Next: {inZone(next, timezone)}</span>}
        {last && (
          <span class="row tight">
            Last: {last.outcome === "idle" ? "nothing to do" : last.outcome}
            <Time at={last.occurrence} />
          </span>
        )}
      </div>
      {why && <Notice tone="amber" text={why} />}
      {body && (
        <div class="card-part">
          <Markdown text={body} />
        </div>
      )}
    </article>
  );
}

function ScheduleForm({ onClose }: { onClose(): void }): VNode {
  const { projects, types, agents } = useSpace();
  const names = [...types.map(({ name }) => name), "answer"];
  const draft = useDraft("schedule", {
    cron: "0 9 * * mon",
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
    project: projects[0].uri,
    type: "implementation",
    ...NO_CHOICE,
    fixUp: "",
    body: "",
  }, {
    offered: ({ type }) => (
      { ...choicesFor(agents, type), type: names, project: projects.map(({ uri }) => uri) }
    ),
  });
  const { type, timezone, fixUp } = draft.values;
  const zones = [...new Set([timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const submit = (): Promise<unknown> =>
    write("createSchedule", { ...draft.values, ...choiceIn(draft.values), fixUp: numberIn(fixUp) });
  return (
    <Form
      name="New schedule"
      action="Create schedule"
      draft={draft}
      onSubmit={submit}
      onClose={onClose}
    >
      <div class="fields">
        <Field label="Cron expression" hint="Minute, hour, day, month and weekday.">
          <input required class="mono" spellcheck={false} {...draft.field("cron")} />
        </Field>
        <Field label="Time zone">
          <select {...draft.field("timezone")}>
            <Options of={zones.map((zone) => [zone, zone])} />
          </select>
        </Field>
      </div>
      <div class="fields">
        <Field label="Type">
          <select {...draft.field("type")}>
            <Options of={names.map((name) => [name, typeTitle(name)])} />
          </select>
        </Field>
        <ProjectField draft={draft} />
        <FixUpField draft={draft} unset="As the project says" />
      </div>
      <ChoiceFields type={type} draft={draft} unset="Default" />
      <Editor label="Instructions" placeholder="What should each run do?" draft={draft} />
    </Form>
  );
}
