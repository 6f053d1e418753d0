import type { Task } from "../fold/views.ts";
import { TASK } from "../records/task.ts";
import { orderTasks } from "../records/task-graph.ts";
import { readTextFile } from "./input.ts";
import { readEntries } from "./entries.ts";

export async function readTasksFile(path: string): Promise<Task[]> {
  return parseTasks(await readTextFile(path), path === "-" ? "standard input" : path);
}

/** Reads a JSON array of tasks. `name` says where the text came from. */
export function parseTasks(text: string, name: string): Task[] {
  const tasks = readEntries(
    text,
    name,
    { noun: "task", needs: "a key and a title", schema: TASK },
    tidied,
  );
  return orderTasks(tasks);
}

/** A key may be a number, and `after` one key or several with commas between. */
function tidied(field: string, value: unknown): unknown {
  const named = (key: unknown): unknown => typeof key === "number" ? String(key) : key;
  if (field === "key") return named(value);
  if (field !== "after") return value;
  return typeof value === "string" ? value.split(",") : [value].flat().map(named);
}
