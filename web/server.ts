// Everything that the app asks of what serves it: `radial web`, through `local-server.ts`, or on the
// hosted site a worker in the browser, through `site/page/`.
import type { ComponentType } from "preact";
import type { MACHINE_CALLS } from "../cli/web/machine.ts";
import type { OPERATIONS } from "../core/operations/catalogue.ts";
import type { InputTo, OutputFrom } from "../core/operations/operation.ts";

type Calls = typeof OPERATIONS & typeof MACHINE_CALLS;
export type CallName = keyof Calls;
export type InputOf<Name extends CallName> = InputTo<Calls[Name]>;
export type OutputOf<Name extends CallName> = OutputFrom<Calls[Name]>;

export interface Server {
  spaceId(): string;
  /** The URL of a page of the current space. */
  href(path: string): string;
  /** The current page's URL, in the form that `href` gives. */
  address(): string;
  ask<Name extends CallName>(
    name: Name,
    input: InputOf<Name>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Name>>;
  /** A number that differs once anything has changed. The answer waits while it is `seen`. */
  nextVersion(seen: number | undefined, signal: AbortSignal): Promise<number>;
  /** Adds a file to the space, and returns the Markdown that links to it. */
  attachFile(file: File): Promise<string>;
  readFile(name: string, signal?: AbortSignal): Promise<Blob>;
  /** Only on the hosted site, where there is no daemon and no git, and people sign in. */
  site?: { signIn(): void; Controls: ComponentType };
}

export let spaceId: Server["spaceId"] = () => "";
export let href: Server["href"];
export let address: Server["address"];
export let ask: Server["ask"];
export let nextVersion: Server["nextVersion"];
export let attachFile: Server["attachFile"];
export let readFile: Server["readFile"];
export let site: Server["site"];

/** Called once, before the app is drawn. */
export function setServer(server: Server): void {
  ({ spaceId, href, address, ask, nextVersion, attachFile, readFile, site } = server);
}
