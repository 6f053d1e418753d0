const tasks: (() => unknown)[] = [];

/** Has `task` run once the command has settled, however it did. The last added runs first. */
export function afterwards(task: () => unknown): void {
  tasks.push(task);
}

export async function runAfterwards(): Promise<void> {
  while (tasks.length > 0) await tasks.pop()!();
}
