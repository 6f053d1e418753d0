// The rules for a graph of tasks, whoever proposes or edits it.
import { RadialError } from "../errors.ts";
import type { Task } from "../fold/views.ts";

/** The lexicon's bound. A graph is filed in one write. */
export const MAX_TASKS = 50;
/** How many conflicts in one piece of stacked work an agent may be asked to resolve. */
export const UPDATES_ALLOWED = 3;

const KEY = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,31}$/u;

export function keyOf(text: string): string {
  return text.trim().normalize().toLowerCase();
}

/** The tasks tidied, each after those that it depends on. Throws if they are no graph. */
export function orderTasks(given: Task[]): Task[] {
  if (given.length > MAX_TASKS) {
    throw new RadialError(`there are ${given.length} tasks, over the limit of ${MAX_TASKS}`);
  }
  const tasks = new Map<string, Task>();
  for (const task of given) {
    const [key, title] = [keyOf(task.key), task.title.trim().replace(/\s+/g, " ")];
    if (!KEY.test(key)) {
      throw new RadialError(
        `${
          JSON.stringify(task.key.slice(0, 80))
        } cannot be a task's key; use up to 32 letters, digits or dashes`,
      );
    }
    if (tasks.has(key)) throw new RadialError(`two tasks have the key ${key}; rename one`);
    if (!title) throw new RadialError(`the task ${key} has no title; give it one`);
    const after = [...new Set(task.after?.map(keyOf).filter(Boolean))];
    const body = task.body?.trim() ? task.body : undefined;
    tasks.set(key, { key, title, ...body && { body }, ...after.length > 0 && { after } });
  }

  const ordered = new Set<Task>();
  const visit = (task: Task, path: string[]): void => {
    if (ordered.has(task)) return;
    if (path.includes(task.key)) {
      const ring = [...path.slice(path.indexOf(task.key)), task.key].join(" after ");
      throw new RadialError(`the tasks form a cycle (${ring}); remove one of those dependencies`);
    }
    for (const key of task.after ?? []) {
      if (!tasks.has(key)) {
        throw new RadialError(
          `the task ${task.key} is after ${JSON.stringify(key.slice(0, 80))}, which is no task; ` +
            `use one of ${[...tasks.keys()].join(", ")}`,
        );
      }
      visit(tasks.get(key)!, [...path, task.key]);
    }
    ordered.add(task);
  };
  for (const task of tasks.values()) visit(task, []);
  return [...ordered];
}
