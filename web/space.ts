import { type Context, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { MemberView } from "../core/fold/views.ts";
import { kindOf } from "../core/records/uri.ts";
import { shortName } from "../core/text/mentions.ts";
import type { OutputOf } from "./server.ts";

export type Space = OutputOf<"space"> & {
  /** Absent for a reader who holds no grant. It only hides controls: the actions decide. */
  me?: MemberView;
};

export const SpaceContext: Context<Space | undefined> = createContext<Space | undefined>(undefined);

export function useSpace(): Space {
  return useContext(SpaceContext)!;
}

/** A member's name. A DID with no verified handle is shortened. */
export function nameIn({ names }: Space, did: string, name: string = names[did] ?? did): string {
  return name.startsWith("did:") ? shortName(did.split(":")[1], did) : name;
}

export function mayChange({ me }: Space, { author }: { author: string }): boolean {
  return me !== undefined && (me.role === "admin" || me.did === author);
}

/** Names a goal or a project as an operation's input does. */
export function under(target: string): { goal?: string; project?: string } {
  return kindOf(target) === "goal" ? { goal: target } : { project: target };
}
