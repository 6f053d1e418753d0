// Runs an operation for a command or a tool: finds the space, syncs it, and presents the output.
import { notice, onTerminal, printRef, printResult } from "../core/command/output.ts";
import { type Column, printTable, rowsWanted } from "../core/command/table.ts";
import type { AnyOperation, InputTo, Listing, OutputFrom } from "../core/operations/operation.ts";
import * as reads from "../core/operations/reads.ts";
import type * as writes from "../core/operations/writes.ts";
import type { SpaceIndex } from "../core/replica/index.ts";
import { openForWriting, openScope, type Scope, type ScopeOptions } from "./scope.ts";

type Operations = typeof reads & typeof writes;
type Name = keyof Operations;
type Input<N extends Name> = InputTo<Operations[N]> & ScopeOptions;
type Output<N extends Name> = OutputFrom<Operations[N]>;
type Item<N extends Name> = Output<N> extends Listing<infer Each> | (infer Each)[] ? Each : never;

export async function perform<N extends Name>(
  name: N,
  input: Input<N>,
): Promise<Scope & { output: Output<N> }> {
  const module = name in reads ? reads : await import("../core/operations/writes.ts");
  const given = { ...input, limit: rowsWanted(Reflect.get(input, "limit") as number | undefined) };
  return await run(Reflect.get(module, name), given) as Scope & { output: Output<N> };
}

export async function run(
  operation: AnyOperation,
  input: ScopeOptions & { attach?: string[]; body?: string },
): Promise<Scope & { output: unknown }> {
  const names = operation.refs?.flatMap((key) => Reflect.get(input, key)) ?? [];
  if (input.attach) {
    const files = await (await import("../core/text/uploads.ts")).readUploads(input.attach);
    const { attach } = await import("../core/actions/attach.ts");
    const scope = await openForWriting(input, ...names);
    const { context, body } = attach(scope, files, input.body);
    return { ...scope, output: await operation.run(context, { ...input, body }) };
  }
  const scope = await (operation.writes ? openForWriting : openScope)(input, ...names);
  return { ...scope, output: await operation.run(scope as never, { ...input }) };
}

/** Prints a write's ref. A person is also told its short id, within a likely next step. */
export async function write<N extends keyof typeof writes>(
  name: N,
  input: Input<N>,
  nextStep?: (id: string, scope: Scope) => string,
): Promise<void> {
  const { output, ...scope } = await perform(name, input);
  printRef(output);
  if (nextStep && onTerminal()) notice(nextStep(output.id, scope));
}

/** Prints a read's output under `--json`, and otherwise its page. */
export async function show<N extends keyof typeof reads>(
  name: N,
  input: Input<N>,
  page: (index: SpaceIndex, output: Output<N>) => string,
): Promise<void> {
  const { index, output } = await perform(name, input);
  printResult(output, () => page(index, output));
}

/** Prints a read's items as a table. */
export async function list<N extends keyof typeof reads>(
  name: N,
  input: Input<N>,
  columns: (index: SpaceIndex) => Column<Item<N>>[],
  empty: string,
): Promise<void> {
  const { index, output } = await perform(name, input);
  await printTable(output as Listing<Item<N>> | Item<N>[], columns(index), empty);
}
