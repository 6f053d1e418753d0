import type { Actor } from "../../../core/bus.ts";
import type { Home } from "../../../core/home.ts";
import type { Mirror } from "../../git/mirror.ts";
import { type CodeRole, pullBody, pullTitle } from "../pull-text.ts";
import type { Range } from "./range.ts";
import type { TangledRepository } from "./repository.ts";

/** A pushed branch, to be put forward as a pull of either model. */
export interface Proposal {
  home: Home;
  actor: Actor;
  repository: TangledRepository;
  mirror: Mirror;
  title: string;
  summary: string;
  role: CodeRole;
  branch: string;
  target: string;
  range: Range;
  /** The pull of the version being revised. */
  previous?: string;
}

export function titleOf({ title }: Proposal): string {
  return pullTitle(title);
}

export function bodyOf({ summary, role, branch }: Proposal, succeeds?: string): string {
  return `${pullBody(summary, role, succeeds)}\n\n${branchLine(branch)}`;
}

/** A ticket names no source branch, so its last line does. A summary cannot take that place. */
export function branchLine(branch: string): string {
  return `Radial branch: \`${branch}\``;
}
