// What every action shares: who may act, when a record is dated, and that readers will accept it.
import type { Actor, Bus, Write } from "../bus.ts";
import { RadialError } from "../errors.ts";
import { Partition } from "../fold/partition.ts";
import type { Base, MemberView } from "../fold/views.ts";
import { nextTid } from "../records/tid.ts";
import type { Kind, Records, Ref, Stored } from "../records/types.ts";
import { problemWith, typed } from "../records/validate.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { type Naming, withMentions } from "./mentions.ts";

/** Of a record's JSON. A PDS takes requests of up to 1,000,000 bytes. */
export const MAX_RECORD_BYTES = 950_000;

/** No clock is this far out by accident, so a later date is not followed where that can be helped. */
const MAX_AHEAD_MS = 24 * 60 * 60_000;
const LAST_INSTANT = "9999-12-31T23:59:59.999Z";

export interface ActionContext extends Naming {
  bus: Bus;
  actor: Actor;
  signal?: AbortSignal;
  /** Further records for a write to take with it. See `attach`. */
  alongside?(): Promise<Write[]>;
  /** Reads a repository that is a path on this machine. A browser has no way to. */
  localBase?(path: string, branch?: string): Promise<Base | undefined>;
  /** The subfolder of a working copy of that repository in which the person is. */
  localFolder?(gitUrl: string): Promise<string | undefined>;
}

export function indexOf({ bus }: ActionContext): SpaceIndex {
  return bus.replica.index;
}

/** The time, or 1 ms past the latest of the records to be superseded, so a slow clock still wins. */
export function now(...supersedes: (string | undefined)[]): string {
  const floor = supersedes.reduce(
    (at, time) => time === undefined ? at : Math.max(at, Date.parse(time) + 1),
    Date.now(),
  );
  if (floor <= Date.parse(LAST_INSTANT)) return new Date(floor).toISOString();
  throw new RadialError(
    `this must follow a record dated ${LAST_INSTANT}, and no date can; ` +
      "have an admin remove its author, or the author delete it",
  );
}

export function isMisdated(time: string): boolean {
  return Date.parse(time) > Date.now() + MAX_AHEAD_MS;
}

/** A time after every record of a kind that a member has in the partition and `matches` picks. */
export function supersede<K extends Kind>(
  { bus }: ActionContext,
  partition: string,
  kind: K,
  matches: (record: Stored<K>) => boolean = () => true,
): string {
  const records = bus.replica.index.records([partition], { remarks: kind === "message" });
  const rivals = new Partition(records).of(kind);
  return now(rivals.findLast(matches)?.value.createdAt);
}

/** Validates a record as readers will, and gives it a key. */
export function draft<K extends Kind>(
  kind: K,
  value: Records[K],
  { rkey = nextTid(), mode = "create" }: Partial<Pick<Write, "rkey" | "mode">> = {},
): Write<K> {
  // Absent fields go, and so do halves of characters, which no repo can store.
  const json = JSON.stringify(
    value,
    (_, field) => typeof field === "string" ? field.toWellFormed() : field,
  );
  const clean: Records[K] = JSON.parse(json);
  const bytes = new TextEncoder().encode(json).length;
  const problem = problemWith(kind, typed(kind, clean)) ??
    (bytes > MAX_RECORD_BYTES && `it has ${bytes} bytes, over the limit of ${MAX_RECORD_BYTES}`);
  if (problem) {
    throw new RadialError(`cannot write the ${kind} record: ${problem}; change that and try again`);
  }
  return { kind, rkey, value: clean, mode };
}

/** Writes all of the drafts or none, and returns the first. */
export async function write(context: ActionContext, ...drafts: Write[]): Promise<Ref> {
  const named = context.nameOf
    ? await Promise.all(drafts.map((each) => withMentions(context, each)))
    : drafts;
  const all = context.alongside ? [...named, ...await context.alongside()] : named;
  const [first] = await context.bus.write(context.actor, all, context.signal);
  return first;
}

/** Writes one record of the context's space, dated now unless `fields` give a date. */
export async function writeOne<K extends Kind>(
  context: ActionContext,
  kind: K,
  fields: Omit<Records[K], "space" | "createdAt"> & { createdAt?: string },
  key?: Partial<Pick<Write, "rkey" | "mode">>,
): Promise<Ref> {
  const value = { space: context.bus.replica.space, createdAt: now(), ...fields };
  return await write(context, draft(kind, value as Records[K], key));
}

/** The fields that file a record under a goal or a project. */
export function placement(
  index: SpaceIndex,
  target: string,
): { space: string; goal?: string; project?: string } {
  return { space: index.space().uri, [index.project(target) ? "project" : "goal"]: target };
}

export function requireMember(index: SpaceIndex, actor: Actor): MemberView {
  const member = index.member(actor.did);
  if (member) return member;
  const { name, uri } = index.space();
  throw new RadialError(
    `${actor.profile} (${actor.did}) is not a member of ${name || uri}; ` +
      "ask an admin to run `radial member add`",
  );
}

export function requireAdmin(index: SpaceIndex, actor: Actor, doing: string): void {
  if (requireMember(index, actor).role === "admin") return;
  throw new RadialError(
    `only an admin can ${doing}, and ${actor.profile} is not one; ask an admin from \`radial member list\``,
  );
}

/** For what only a record's own author or an admin may do. */
export function requireOwner(index: SpaceIndex, actor: Actor, owner: string, doing: string): void {
  if (requireMember(index, actor).role === "admin" || actor.did === owner) return;
  throw new RadialError(
    `only its author or an admin can ${doing}, and ${actor.profile} is neither; ask one of them`,
  );
}

export function requireAgent(index: SpaceIndex, actor: Actor, doing: string): void {
  if (requireMember(index, actor).kind === "agent") return;
  throw new RadialError(
    `only an agent member can ${doing}, and ${actor.profile} is a human one; use an agent's profile`,
  );
}
