// The flags that graphs of tasks add to several commands.
import { Option } from "@commander-js/extra-typings";
import type { Task } from "../core/fold/views.ts";

const START_WHEN = "--start-when <state>";

export function startWhenOption(): Option<
  typeof START_WHEN,
  undefined,
  undefined,
  undefined,
  false,
  "approved" | "checked"
> {
  return new Option(
    START_WHEN,
    "start once the work before is approved, the default, or once its checks pass",
  )
    .choices(["approved", "checked"] as const);
}

export function tasksOption(what: string): Option<"--tasks-file <file>"> {
  return new Option(
    "--tasks-file <file>",
    `${what}: a JSON array of {key, title, body?, after?}, or - for stdin`,
  );
}

export async function readTasks(
  { tasksFile }: { tasksFile?: string },
): Promise<Task[] | undefined> {
  if (tasksFile === undefined) return undefined;
  return await (await import("../core/text/tasks.ts")).readTasksFile(tasksFile);
}
