import type { Actor } from "../../../core/bus.ts";
import type { Home } from "../../../core/home.ts";
import { clip } from "../../../core/text/terminal.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Range } from "./range.ts";
import type { TangledRepository } from "./repository.ts";

/** Within Tangled's limits on bytes and on graphemes, whatever the script. */
export const MAX_TITLE_CHARACTERS = 256;
export const MAX_BODY_CHARACTERS = 60_000;

/** A pushed branch, to be put forward as a pull of either model. */
export interface Proposal {
  home: Home;
  actor: Actor;
  repository: TangledRepository;
  mirror: Mirror;
  title: string;
  summary: string;
  artifactUri: string;
  branch: string;
  target: string;
  range: Range;
  /** The pull of the version being revised. */
  previous?: string;
}

export function titleOf({ title }: Proposal): string {
  return clip(title, MAX_TITLE_CHARACTERS);
}

export function bodyOf({ summary, artifactUri, branch }: Proposal, succeeds?: string): string {
  return [
    clip(summary.trim(), MAX_BODY_CHARACTERS),
    ...succeeds === undefined ? [] : [`Continues ${succeeds}`],
    `Radial artifact: ${artifactUri}`,
    branchLine(branch),
  ].join("\n\n");
}

/** A ticket names no source branch, so its last line does. A summary cannot take that place. */
export function branchLine(branch: string): string {
  return `Radial branch: \`${branch}\``;
}
