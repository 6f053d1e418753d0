import type { VNode } from "preact";
import { BookOpen, GitBranch, Plus, ScrollText, Target as TargetIcon } from "lucide-preact";
import type { ProjectView, TypeView } from "../../../core/fold/views.ts";
import { typeTitle } from "../../format.ts";
import { useRead } from "../../live.ts";
import { useQuery } from "../../query.ts";
import { href } from "../../server.ts";
import { mayChange, useSpace } from "../../space.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Empty, Notice, Page, Pending, Section, Tabs } from "../../ui/layout.tsx";
import { RequestForm, type Target } from "../../work/request-form.tsx";
import { LEASE_POLL_MS } from "../../work/request.tsx";
import { Thread } from "../../work/thread.tsx";
import { holdsArtifact, Work } from "../../work/units.tsx";
import { ProjectForm } from "./settings.tsx";

export function ProjectPage({ id }: { id: string }): VNode {
  const space = useSpace();
  const query = useQuery();
  const wanted = { page: query.page("page"), around: query.get("message") };
  const { data: target, error } = useRead(
    "target",
    { kind: "project", id, ...wanted },
    LEASE_POLL_MS,
  );
  const project = space.projects.find(({ uri }) => uri === target?.uri);
  if (!target || !project) return <Pending error={error} />;

  const types = space.types.filter(({ scope }) => scope === "project");
  const logs = types.filter(({ lifecycle }) => lifecycle === "append-only");
  const linked = target.units.find((unit) => holdsArtifact(unit, query.get("artifact")));
  const log = logs.find(({ name }) => name === (linked?.type ?? query.get("log")));
  const tab = log ? undefined : wanted.around ? "thread" : query.get("tab") ?? "documents";
  const page = href(`/projects/${project.id}`);
  const tabTo = (name: string, label: string) => ({
    label,
    url: `${page}?tab=${name}`,
    current: tab === name,
  });
  const tabs = [
    tabTo("documents", "Documents"),
    ...logs.map((type) => ({
      label: `${typeTitle(type.name)} log`,
      url: `${page}?log=${encodeURIComponent(type.name)}`,
      current: type === log,
    })),
    tabTo("thread", "Thread"),
    tabTo("settings", "Settings"),
  ];
  const actions = (
    <>
      <span class="ref wide-only">
        <GitBranch />
        <span class="clip">{project.gitUrl}</span>
      </span>
      <a class="button" href={href(`/goals?project=${project.id}`)}>
        <TargetIcon />Goals
      </a>
    </>
  );
  return (
    <Page title={project.name} actions={actions}>
      <Tabs name="Project" look="underlined" tabs={tabs} />
      <div class="scroller" key={tab ?? log?.name}>
        <div class="column">
          {log && <Log target={target} type={log} />}
          {tab === "documents" && (
            <Documents
              target={target}
              types={types.filter((type) => !logs.includes(type))}
            />
          )}
          {tab === "thread" && (
            <>
              <Work
                units={[]}
                requests={target.requests.filter(({ type }) => type === "answer")}
                expanded={() => false}
              />
              <Thread target={target} />
            </>
          )}
          {tab === "settings" && <Settings project={project} />}
        </div>
      </div>
    </Page>
  );
}

function Documents({ target, types }: { target: Target; types: TypeView[] }): VNode {
  const { units, requests } = workOf(target, types);
  const missing = types.filter(({ name, lifecycle }) =>
    lifecycle !== "living" ||
    ![...units, ...requests.filter(({ state }) => state !== "retracted")].some(({ type }) =>
      type === name
    )
  );
  return (
    <Section title="Living documents" count={units.length}>
      <p class="hint">Every agent reads these before it works on this project.</p>
      <Work units={units} requests={requests} expanded={(unit) => unit === units[0]} />
      {missing.map((type) => (
        <div key={type.name} class="card absent">
          <BookOpen class="faint" />
          <div class="grow">
            <b>{typeTitle(type.name)}</b>
            <p class="muted">{type.description}</p>
          </div>
          <Commission target={target} type={type} text="Request" />
        </div>
      ))}
    </Section>
  );
}

function Log({ target, type }: { target: Target; type: TypeView }): VNode {
  const { units, requests } = workOf(target, [type]);
  const title = typeTitle(type.name);
  if (units.length + requests.length === 0) {
    return (
      <Empty icon={ScrollText} title={`The ${title} log is empty`}>
        <p>{type.description && `${type.description}. `}Entries are added and never rewritten.</p>
        <Commission target={target} type={type} text="Request the first" />
      </Empty>
    );
  }
  return (
    <Section
      title={`${title} log`}
      count={units.length}
      actions={<Commission target={target} type={type} text={`Request ${title}`} />}
    >
      <Work
        units={units.toReversed()}
        requests={requests}
        expanded={(unit) => unit === units.at(-1)}
        tag={(unit) => `${title} ${units.indexOf(unit) + 1}`}
      />
    </Section>
  );
}

/** The units of some types, with the requests for them and for their reviews. */
function workOf(target: Target, types: TypeView[]): Pick<Target, "units" | "requests"> {
  const among = ({ type }: { type: string }): boolean => types.some(({ name }) => name === type);
  const units = target.units.filter(among);
  const artifacts = new Set(units.flatMap(({ versions }) => versions.map(({ uri }) => uri)));
  const requests = target.requests.filter((it) =>
    among(it) || artifacts.has(it.subject?.uri ?? "")
  );
  return { units, requests };
}

function Commission(
  { target, type, text }: { target: Target; type: TypeView; text: string },
): VNode | null {
  if (!useSpace().me) return null;
  return (
    <DialogButton icon={Plus} text={text} title="Request work">
      {(close) => <RequestForm target={target} type={type.name} onClose={close} />}
    </DialogButton>
  );
}

function Settings({ project }: { project: ProjectView }): VNode {
  const allowed = mayChange(useSpace(), project);
  return (
    <Section title="Settings">
      {!allowed && (
        <Notice tone="grey" text="Only the project's author or an admin can change these." />
      )}
      <fieldset disabled={!allowed}>
        <ProjectForm project={project} />
      </fieldset>
    </Section>
  );
}
