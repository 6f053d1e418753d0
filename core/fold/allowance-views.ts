// What the fold says of allowances. Import these from views.ts.
import type { Slot } from "../records/slot.ts";
import type { Records, Ref } from "../records/types.ts";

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
