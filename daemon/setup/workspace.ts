import { afterwards } from "../../core/command/afterwards.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import { Workspace } from "../../core/workspace.ts";

/** The data directory's workspace, closed when the command ends. */
export function commandWorkspace(): Workspace {
  const workspace = new Workspace(dataDirectory());
  afterwards(() => workspace.close());
  return workspace;
}

/** Reads a space afresh. One that turns out not to exist leaves no replica behind. */
export async function readSpace(
  workspace: Workspace,
  uri: string,
  signal: AbortSignal,
): Promise<SpaceView> {
  const held = workspace.holds(uri);
  const bus = await workspace.bus(uri);
  const { failures } = await bus.sync({ signal });
  const space = bus.replica.index.space();
  if (space.cid !== undefined) return space;
  if (!held) await workspace.forget(uri);
  throw new RadialError(
    failures.length > 0
      ? `cannot read the space ${uri}: ${failures[0].reason}`
      : `there is no space ${uri}; check the URI, or accept a ticket if it is private`,
  );
}
