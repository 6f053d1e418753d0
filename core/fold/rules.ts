// The small rules that the fold and the actions share.
import type { FormerView, MemberView, RequestView, SpaceView } from "./views.ts";

export const GOAL_STAGES = ["new", "working", "blocked", "review", "settled", "ended"] as const;

/** `review` and `answer` are kinds of turn, never registered types and never units. */
export function isBuiltInTurn(type: string): boolean {
  return type === "review" || type === "answer";
}

/** Names and labels that differ only in case or spacing are the same. */
export function nameKey(name: string): string {
  return name.trim().replace(/\s+/g, " ").normalize().toLowerCase();
}

/** Whether work on the request is still to come. */
export function isUnsettled({ state, ended, supersededBy }: RequestView): boolean {
  return !ended && !supersededBy && (state === "open" || state === "waiting" || state === "parked");
}

/** It will yield nothing. */
export function isCalledOff({ state }: RequestView): boolean {
  return state === "retracted" || state === "declined" || state === "held";
}

export const NOT_A_MEMBER = "its author is not a member";

/** Why an unsettled request can never be done as it stands. */
export function strandedBy(
  { state, assignee, waitsOn }: RequestView,
  isMember: (did: string) => boolean,
): string | undefined {
  if (assignee !== undefined && !isMember(assignee)) return "is assigned to a former member";
  const before = state === "waiting" ? waitsOn?.find(({ blocked }) => blocked) : undefined;
  return before && `waits on request ${before.id}, which ${before.blocked}`;
}

/** What to do about a stranded request. */
export function remedyFor({ task }: RequestView): string {
  return task
    ? "`radial goal retry` files a called-off task again, or retract this one"
    : "retract it and ask again";
}

type Objection = (record: { did: string }) => string | false;

/**
 * Who may write what. Each `not…` gives the reason that a record is left out. Former members keep
 * their standing, so of their records the fold must be given only the copies.
 */
export class Roster {
  readonly #members: Map<string, MemberView>;
  readonly #former: Map<string, FormerView>;
  readonly #authors: Map<string, MemberView | FormerView>;

  constructor({ members, former }: Pick<SpaceView, "members" | "former">) {
    this.#members = new Map(members.map((member) => [member.did, member]));
    this.#former = new Map(former.map((member) => [member.did, member]));
    this.#authors = new Map([...former, ...members].map((author) => [author.did, author]));
  }

  former(did: string): FormerView | undefined {
    return this.#former.get(did);
  }

  member(did: string): MemberView | undefined {
    return this.#members.get(did);
  }

  dids(): string[] {
    return [...this.#members.keys()];
  }

  isAdmin(did: string): boolean {
    return this.#authors.get(did)?.role === "admin";
  }

  isAgent(did: string): boolean {
    return this.#authors.get(did)?.kind === "agent";
  }

  isHuman(did: string): boolean {
    return this.#authors.get(did)?.kind === "human";
  }

  readonly notMember: Objection = ({ did }) => !this.#authors.has(did) && NOT_A_MEMBER;

  readonly notAdmin: Objection = ({ did }) => !this.isAdmin(did) && "its author is not an admin";

  readonly notAgent: Objection = ({ did }) => !this.isAgent(did) && "its author is not an agent";

  /** For what only a record's own author or an admin may change. */
  notOwner(did: string, owner: string | undefined, noun: string): string | false {
    if (owner === undefined) return `its ${noun} is unknown`;
    return did !== owner && !this.isAdmin(did) &&
      `only the ${noun}'s author or an admin may do that`;
  }
}
