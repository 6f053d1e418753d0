// An operation is one thing that a person can ask of a space: a schema, and a function of a context.
// The command line, the MCP server and the web app only gather its input and present its output.
//
// `closeGoal` in write/goals.ts is `radial goal close`, the tool `close_goal`, and
// `write("closeGoal", …)` in the app. All three hand it what the person typed, such as "Dark mode".
// It finds that goal and calls the action, which holds the rules and builds the record.
//
// The schema is a function, so that a command, which has parsed its own flags, never loads zod. It
// must therefore state shape alone. A default or a rule belongs in `run`.
import type { z } from "zod";
import type { ActionContext } from "../actions/write.ts";
import type { Actor, Bus, Write } from "../bus.ts";
import type { LogQuery, RequestLog } from "../control/types.ts";
import { messageOf } from "../errors.ts";
import type { Identities } from "../identity/identities.ts";
import type { ImportJob } from "../issues/issue.ts";
import { shortId } from "../records/id.ts";
import type { Locator } from "../records/ref.ts";
import type { Ref } from "../records/types.ts";
import { formatRef } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import type * as fields from "./fields.ts";

/** All that an operation may use. None of it is a file or a process, so a browser can supply it. */
export interface Context {
  index: SpaceIndex;
  isPrivate: boolean;
  /** Use no network. */
  offline?: boolean;
  signal?: AbortSignal;
  /** Who is acting. Throws if nobody is logged in. */
  me(): Actor;
  /** Their DID, for a read that also works with nobody logged in. */
  viewer(): string | undefined;
  openBus(): Promise<Bus>;
  identities: Pick<Identities, "handleOf" | "didOf" | "resolveActor" | "document">;
  /** A handle or a local profile's name, or else the DID. */
  nameOf(did: string): string;
  learnNames(dids: string[]): Promise<void>;
  /** Reads a record from anyone's repo, member or not. */
  fetchRecord(locator: Locator): Promise<Ref & { value: unknown }>;
  /** Records in others' repos that are said to be comments on a goal, where there is a way to ask. */
  findComments?(goal: string): Promise<(Ref & { value: unknown })[]>;
  /** Writes to the actor's own repo, outside the space. */
  publish(record: Write): Promise<Ref>;
  /** A file from a clone on this machine: `null` if it is not there, and nothing with no clone. */
  localFile?(
    gitUrl: string,
    commit: string | undefined,
    path: string,
  ): Promise<string | null | undefined>;
  readForge?: ImportJob["forge"];
  /** A page of a turn's log, if that agent's turn ran on this machine. */
  localLog?(query: LogQuery, agent?: string): Promise<RequestLog | undefined>;
  /** Shows how far a long operation has got. */
  progress?(text: string): void;
  /** Tells the person of trouble that does not stop the operation. */
  warn(text: string): void;
}

export type WriteContext = Context & ActionContext;
export type Adapter = "cli" | "mcp" | "web";

export type InputFor<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export interface Operation<Shape extends z.ZodRawShape, Output, Given = Context> {
  /** For an assistant that chooses among tools. */
  summary: string;
  input(from: typeof fields): Shape;
  /** The inputs that may be refs. Where no space is named, they decide which one is meant. */
  refs?: NoInfer<keyof Shape & string>[];
  /** Why an adapter does not offer it. */
  notIn?: Partial<Record<Adapter, string>>;
  run(context: Given, input: InputFor<Shape>): Output | Promise<Output>;
}

export type AnyOperation = Operation<z.ZodRawShape, unknown, WriteContext> & { writes?: true };
export type InputTo<Op> = Op extends { input(from: never): infer Shape extends z.ZodRawShape }
  ? [keyof Shape] extends [never] ? unknown : z.input<z.ZodObject<Shape>>
  : never;
export type OutputFrom<Op> = Op extends { run(...given: never): infer Output } ? Awaited<Output>
  : never;

export function read<Shape extends z.ZodRawShape, Output, Given = Context>(
  operation: Operation<Shape, Output, Given>,
): Operation<Shape, Output, Given> {
  return operation;
}

/** Its output also names what was written by pinned ref and by short id. */
export function write<Shape extends z.ZodRawShape, Output extends Ref>(
  operation: Operation<Shape, Output, WriteContext>,
): Operation<Shape, Output & { ref: string; id: string }, WriteContext> & { writes: true } {
  return {
    ...operation,
    writes: true,
    async run(context, input) {
      const written = await operation.run(context, input);
      await pinLeavers(context);
      return { ...written, ref: formatRef(written), id: shortId(written.uri) };
    },
  };
}

async function pinLeavers(
  { index, bus, actor, signal, nameOf, warn }: WriteContext,
): Promise<void> {
  if (index.member(actor.did)?.role !== "admin") return;
  for (const former of index.space().former) {
    if (former.keeper !== former.did || former.missing.length > 0) continue;
    const { pinLeaver } = await import("../actions/leavers.ts");
    // The person's own write has succeeded, and their next one tries this again.
    await pinLeaver({ bus, actor, signal }, former).catch((error) =>
      warn(`Could not pin the work of ${nameOf(former.did)}, who has left: ${messageOf(error)}`)
    );
  }
}

/** A read that is cut to fit one page of the web app. */
export function page<Shape extends z.ZodRawShape, Output, Given = Context>(
  input: (from: typeof fields) => Shape,
  run: Operation<Shape, Output, Given>["run"],
): Operation<Shape, Output, Given> {
  const reason = "it lays out a page of the web app";
  return { summary: reason, input, run, notIn: { cli: reason, mcp: reason } };
}

/** For `notIn`: what an assistant must not be talked into by the text that it reads. */
export const NOT_FOR_ASSISTANTS = "it changes who and what the team trusts";

export const DEFAULT_LIMIT = 30;

export interface Listing<Item> {
  items: Item[];
  more: boolean;
}

/** Fetches one more than the limit, to be able to say that the list is cut short. */
export function upTo<Item>(
  limit: number = DEFAULT_LIMIT,
  fetch: (limit: number) => Item[],
): Listing<Item> {
  const items = fetch(limit + 1);
  return { items: items.slice(0, limit), more: items.length > limit };
}
