import type { VNode } from "preact";
import {
  FolderGit2,
  Import,
  Kanban,
  List,
  MessageSquare,
  Plus,
  SearchX,
  Target,
} from "lucide-preact";
import type { GoalRow } from "../../../core/operations/pages/rows.ts";
import { plural } from "../../../core/text/plural.ts";
import { useRead } from "../../live.ts";
import { useQuery } from "../../query.ts";
import { href } from "../../server.ts";
import { useSpace } from "../../space.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Empty, Notice, Page, Tabs } from "../../ui/layout.tsx";
import { Avatar, Time } from "../../ui/people.tsx";
import { Badge, Label, Mark, STAGES, STALLED } from "../../ui/status.tsx";
import { LEASE_POLL_MS } from "../../work/request.tsx";
import { ProjectForm } from "../project/settings.tsx";
import { type Filter, filterOf, Filters } from "./filters.tsx";
import { ImportForm } from "./import.tsx";
import { NewGoalForm } from "./new-goal.tsx";

const LABELS_SHOWN = 3;

export function GoalsPage(): VNode {
  const space = useSpace();
  const query = useQuery();
  const filter = filterOf(query, space);
  const view = space.views.find(({ id }) => id === query.get("view"));
  const board = query.get("layout") === "board";
  if (space.projects.length === 0) {
    return (
      <Page title="Goals">
        <NoProjects />
      </Page>
    );
  }
  const layouts = [
    {
      label: (
        <>
          <List />List
        </>
      ),
      url: query.with({ layout: undefined }),
      current: !board,
    },
    {
      label: (
        <>
          <Kanban />Board
        </>
      ),
      url: query.with({ layout: "board", stage: undefined, page: undefined }),
      current: board,
    },
  ];
  const actions = (
    <>
      <Tabs name="Layout" tabs={layouts} />
      {space.me && (
        <DialogButton look="quiet" icon={Import} title="Import issues">
          {(close) => <ImportForm onClose={close} />}
        </DialogButton>
      )}
      <NewGoal text="New goal" />
    </>
  );
  return (
    <Page
      title={view?.name ?? "Goals"}
      parent={view && { title: "Goals", path: "/goals" }}
      actions={actions}
    >
      <Filters filter={filter} view={view} />
      {board ? <Board filter={filter} /> : <GoalList filter={filter} />}
    </Page>
  );
}

function NewGoal({ text }: { text: string }): VNode | null {
  if (!useSpace().me) return null;
  return (
    <DialogButton look="primary" icon={Plus} text={text} title="New goal">
      {(close) => <NewGoalForm onClose={close} />}
    </DialogButton>
  );
}

function GoalList({ filter }: { filter: Filter }): VNode | null {
  const query = useQuery();
  const page = query.page("page");
  const { data, error } = useRead("goals", { ...filter, page }, LEASE_POLL_MS);
  if (!data) return error ? <Notice tone="red" text={error} /> : null;
  if (data.goals.length === 0) return <NoGoals filter={filter} />;
  return (
    <div class="scroller" key={page}>
      <div role="group" aria-label="Goals">
        {data.goals.map((goal) => <Goal key={goal.uri} goal={goal} look="goal-row" />)}
      </div>
      <div class="more">
        {page > 1 && <a class="button" href={query.with({ page: String(page - 1) })}>Newer</a>}
        <span class="muted">
          {plural(data.total, "goal")}
          {data.pages > 1 && ` · page ${page} of ${data.pages}`}
        </span>
        {page < data.pages && (
          <a class="button" href={query.with({ page: String(page + 1) })}>Older</a>
        )}
      </div>
    </div>
  );
}

function Board({ filter }: { filter: Filter }): VNode | null {
  const query = useQuery();
  const { data, error } = useRead("board", filter, LEASE_POLL_MS);
  if (!data) return error ? <Notice tone="red" text={error} /> : null;
  if (data.every(({ total }) => total === 0)) return <NoGoals filter={filter} />;
  return (
    <div class="board">
      {data.map(({ stage, goals, total }) => (
        <section key={stage} aria-label={STAGES[stage][0]}>
          <h2 class="row">
            <Mark of={STAGES[stage]} />
            {STAGES[stage][0]}
            <span class="muted">{total.toLocaleString("en")}</span>
          </h2>
          {goals.map((goal) => <Goal key={goal.uri} goal={goal} look="goal-card" />)}
          {total > goals.length && (
            <a class="button quiet" href={query.with({ layout: undefined, stage })}>
              See all {total.toLocaleString("en")}
            </a>
          )}
        </section>
      ))}
    </div>
  );
}

function Goal({ goal, look }: { goal: GoalRow; look: "goal-row" | "goal-card" }): VNode {
  const { projects } = useSpace();
  const { id, title, labels, stage, stalled, counts, author, updatedAt } = goal;
  return (
    <a class={look} data-row href={href(`/goals/${id}`)}>
      <Mark of={stalled ? STALLED : STAGES[stage]} />
      <span class="id">{id}</span>
      <bdi class="goal-title">{title}</bdi>
      <span class="labels">
        {stalled && <Badge of={STALLED} />}
        {labels.slice(0, LABELS_SHOWN).map((label) => <Label key={label} name={label} />)}
        {labels.length > LABELS_SHOWN && <span class="muted">+{labels.length - LABELS_SHOWN}</span>}
      </span>
      {projects.length > 1 && (
        <span class="goal-project muted clip">
          {projects.find(({ uri }) => uri === goal.project)?.name}
        </span>
      )}
      <span class="goal-messages muted" title={plural(counts.messages, "message")}>
        {counts.messages > 0 && (
          <>
            <MessageSquare />
            {counts.messages}
          </>
        )}
      </span>
      <Avatar did={author} />
      <Time at={updatedAt} />
    </a>
  );
}

function NoGoals(
  { filter: { state, stage, project, label: labels, search: text } }: { filter: Filter },
): VNode {
  const paged = useQuery().page("page") > 1;
  if (state === "ended" || stage || project || labels.length > 0 || text || paged) {
    return (
      <Empty icon={SearchX} title="No goal matches">
        <p>Try fewer words or labels, or another state.</p>
        <a class="button" href={href("/goals")}>Clear the filters</a>
      </Empty>
    );
  }
  return (
    <Empty icon={Target} title="No open goals">
      <p>A goal says what you want. Write one, then ask an agent for a plan.</p>
      <NewGoal text="Write a goal" />
    </Empty>
  );
}

function NoProjects(): VNode {
  const { me } = useSpace();
  return (
    <Empty icon={FolderGit2} title="Start with a project">
      <p>A project is a git repository that agents work in. Goals are filed under it.</p>
      {me && (
        <DialogButton look="primary" icon={Plus} text="Add a project" title="New project">
          {(close) => <ProjectForm onClose={close} />}
        </DialogButton>
      )}
    </Empty>
  );
}
