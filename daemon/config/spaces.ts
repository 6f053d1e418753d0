import { RadialError } from "../../core/errors.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Config } from "./schema.ts";

/** The spaces to work in. Throws unless there is someone to work, and somewhere. */
export function configuredSpaces({ profiles, run }: Config, workspace: Workspace): string[] {
  const spaces = [...new Set([...run.spaces, ...run.privateSpaces])];
  if (Object.keys(profiles).length === 0 || spaces.length === 0) {
    const missing = spaces.length === 0 ? "space" : "profile";
    throw new RadialError(`the configuration names no ${missing}; run \`radiald init\``);
  }
  // Taking a private space for a public one would put its name in public records.
  const hidden = run.spaces.find((uri) => workspace.isPrivate(uri));
  if (hidden) throw new RadialError(`${hidden} is private; move it to run.privateSpaces`);
  const absent = run.privateSpaces.find((uri) => !workspace.isPrivate(uri));
  if (absent) {
    throw new RadialError(
      `${workspace.directory} holds no private space ${absent}; run \`radial join\`, ` +
        "or move a public space to run.spaces",
    );
  }
  return spaces;
}
