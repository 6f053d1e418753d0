// What the fold says of allowances. Import these from views.ts.
import type { Slot } from "../records/slot.ts";
import type { Records, Ref } from "../records/types.ts";
import type { Entry } from "./space-views.ts";

export type Purpose = Slot["purpose"];

/** Who may do the work, as the person said. */
export type Terms = Pick<
  Records["artifactRequest"],
  "type" | "assignee" | "profile" | "model" | "effort"
>;

/** The turns that a person lets agents ask for, for one purpose. */
export interface AllowanceView {
  /** The record that grants it. */
  under: Ref;
  /** The goal or project. */
  target: string;
  purpose: Purpose;
  signer: string;
  terms: Terms;
  turns: number;
  /** The highest slot that has been asked for. */
  used: number;
  /** Retracted, or its signer has left. */
  withdrawn: boolean;
}

/** A turn that may be asked for now. */
export interface Ask extends Slot, Pick<Records["ask"], "basedOn" | "occurrence"> {
  target: string;
  /** The request that asking opens. */
  request: Ref;
  terms: Terms;
}

/** How a request came from an allowance. */
export interface Asked extends Pick<Ask, "purpose" | "slot" | "occurrence"> {
  under: string;
  /** The agent that asked first. */
  by: string;
}

/** Where a version stands in the fix-ups of the person's request that it comes from. */
export interface FixUpView {
  /** How many had been taken when it was made, and how many are allowed. */
  round: number;
  turns: number;
  /** On a head: agents are still judging or mending it, so nobody is asked to look yet. */
  underway?: true;
  /** On a head that is faulty: why it gets no further fix-up. */
  stopped?: "spent" | "unchanged" | "base" | "withdrawn";
  /** The tests that the fix-ups so far have changed. The paths are withheld if the code is. */
  tests?: { count: number; paths: string[] };
}

export interface ScheduleView extends Entry {
  project: string;
  /** Its goal's title, or its project's name. */
  title: string;
  body: string;
  cron: string;
  timezone: string;
  allowance: AllowanceView;
  /** It is `paused` while its goal is closed, and `busy` while its last run is unfinished. */
  state: "active" | "busy" | "paused" | "spent" | "removed";
  /** Only a time after this one gets a run. */
  since: string;
  /** `outcome` is the request's state, or "idle" if it found nothing to do. */
  last?: { uri: string; id: string; occurrence: string; outcome: string };
}
