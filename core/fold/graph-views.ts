// What the fold says of requests that follow one another. Import these from views.ts.
import type { Records, Ref } from "../records/types.ts";

export type Task = NonNullable<Records["artifact"]["tasks"]>[number];
export type StartWhen = NonNullable<Records["artifactRequest"]["startWhen"]>;

/** A request that another waits on. It may be of any goal or project. */
export interface Predecessor {
  request: string;
  id: string;
  met: boolean;
  /** Why it never will be, as a clause such as "was retracted". */
  blocked?: string;
}

/** One predecessor's code. */
export interface Layer {
  /** The artifact. */
  uri: string;
  cid: string;
  id: string;
  commit: string;
  branch?: string;
  base?: string;
  merged: boolean;
}

/** The code of the same project that a unit is built on. */
export interface Stack {
  /** Where all of it is to end up. With neither field, the default branch. */
  root: { base?: string; baseCommit?: string };
  layers: Layer[];
  /** Changes whenever a layer's commit does, or a layer is merged. */
  key: string;
  /**
   * `waiting` while a layer is itself in flux, `behind` until a daemon has compared the head with
   * these layers, and then `current`, or `conflicts` if only an agent can bring it onto them.
   */
  state: "waiting" | "behind" | "current" | "conflicts";
}

/** The latest comparison of a version with its stack. The version's commit and base are from it. */
export interface Restack {
  /** The stack's key. */
  onto: string;
  conflicts?: boolean;
  /** The change as its author handed it in. */
  made: { commit: string; baseCommit: string };
}

/** How a request is tied to others. */
export interface Linked {
  /** What it waits on, as it was filed. */
  edges?: { request: string; target: string }[];
  waitsOn?: Predecessor[];
  startWhen?: StartWhen;
  task?: { plan: Ref; key: string; title: string; retry?: number };
  /** What its turn starts from, in place of its base. */
  stack?: Stack;
}
