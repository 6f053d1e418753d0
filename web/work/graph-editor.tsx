import type { VNode } from "preact";
import { Plus, Trash2 } from "lucide-preact";
import { TURNS_PER_REQUEST } from "../../core/claims/turns.ts";
import { messageOf } from "../../core/errors.ts";
import type { StartWhen, Task } from "../../core/fold/views.ts";
import { MAX_TASKS, orderTasks, UPDATES_ALLOWED } from "../../core/records/task-graph.ts";
import { plural } from "../../core/text/plural.ts";
import { useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Field, Options, toggled } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";
import { ProposedGraph } from "./graph.tsx";

const STARTS: [StartWhen | "never", string][] = [
  ["approved", "Each once those before it are approved"],
  ["checked", "Each once those before it pass their checks"],
  ["never", "Do not start them"],
];

export interface GraphChoice {
  tasks: Task[];
  start: StartWhen | "never";
}

/** The tasks that an approval will start, as the reviewer wants them. */
export function GraphEditor(
  { project, tasks, start, onChange }: GraphChoice & {
    project: string;
    onChange(to: Partial<GraphChoice>): void;
  },
): VNode {
  const fixUps = useSpace().projects.find(({ uri }) => uri === project)?.fixUp ?? 0;
  const turns = plural(tasks.length * (1 + fixUps + UPDATES_ALLOWED) * TURNS_PER_REQUEST, "turn");
  const edit = (task: Task, to: Partial<Task>): void =>
    onChange({ tasks: tasks.map((each) => each === task ? { ...each, ...to } : each) });
  // What followed a removed task takes over its dependencies.
  const remove = (gone: Task): void =>
    onChange({
      tasks: tasks.filter((task) => task !== gone).map((task) => ({
        ...task,
        after: task.after?.flatMap((key) => key === gone.key ? gone.after ?? [] : key),
      })),
    });
  const add = (): void => {
    let number = tasks.length + 1;
    while (tasks.some(({ key }) => key === `task-${number}`)) number++;
    onChange({ tasks: [...tasks, { key: `task-${number}`, title: "" }] });
  };
  return (
    <fieldset class="graph-editor">
      <legend>Tasks that this approval starts</legend>
      <Field
        label="Start"
        hint={start === "never"
          ? undefined
          : `With fix-ups, updates and retries, at most ${turns}.`}
      >
        <select
          value={start}
          onInput={(e) => onChange({ start: e.currentTarget.value as GraphChoice["start"] })}
        >
          <Options of={STARTS} />
        </select>
      </Field>
      {start !== "never" && (
        <>
          <Preview tasks={tasks} />
          {tasks.map((task) => (
            <div key={task.key} class="task-fields" role="group" aria-label={`Task ${task.key}`}>
              <code class="muted clip">{task.key}</code>
              <input
                aria-label="Title"
                placeholder="Title"
                required
                value={task.title}
                onInput={(e) =>
                  edit(task, { title: e.currentTarget.value })}
              />
              <Button
                look="quiet"
                icon={Trash2}
                label="Remove task"
                onClick={() =>
                  remove(task)}
              />
              <textarea
                aria-label="Instructions"
                placeholder="What this task does, and what it leaves to the others"
                value={task.body ?? ""}
                onInput={(e) =>
                  edit(task, { body: e.currentTarget.value })}
              />
              <div class="row wrap">
                {tasks.length > 1 && <span class="muted">After</span>}
                {tasks.filter((other) =>
                  other !== task
                ).map(({ key }) => (
                  <Checkbox
                    key={key}
                    checked={task.after?.includes(key) ?? false}
                    onChange={(on) => edit(task, { after: toggled(task.after ?? [], key, on) })}
                  >
                    {key}
                  </Checkbox>
                ))}
              </div>
            </div>
          ))}
          <div>
            <Button look="quiet" icon={Plus} disabled={tasks.length >= MAX_TASKS} onClick={add}>
              Add task
            </Button>
          </div>
        </>
      )}
    </fieldset>
  );
}

/** The graph, or why the tasks do not make one. */
export function Preview({ tasks }: { tasks: Task[] }): VNode | null {
  try {
    const ordered = orderTasks(tasks.map((task) => ({ ...task, title: task.title.trim() || "…" })));
    return ordered.length > 0 ? <ProposedGraph tasks={ordered} /> : null;
  } catch (error) {
    return <Notice tone="red" alert text={messageOf(error)} />;
  }
}
