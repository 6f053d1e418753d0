// `deno task rig` keeps a rig running until Ctrl-C. `deno task rig exec COMMAND…` runs in one.
import { rm, symlink } from "node:fs/promises";
import { findRig, openRig, runInRig, SHARED_RIG, supervise } from "../rig/enter.ts";
import { type Rig, rigEnv } from "../rig/state.ts";

const USAGE = "usage: deno task rig [exec COMMAND…]";

function describe(rig: Rig): void {
  const variables = Object.entries({ RADIAL_RIG: rig.directory, ...rigEnv(rig) });
  console.log(`The rig is running (pid ${rig.pid}).

  PLC            ${rig.plcUrl}
  PDS a          ${rig.pds.a}  (handles end in .a.test)
  PDS b          ${rig.pds.b}  (handles end in .b.test)
  Docker engine  ${rig.dockerHost}

\`deno task test\` joins it, and \`deno task rig exec bash\` opens a shell in its network with:

${variables.map(([name, value]) => `  ${name}=${value}`).join("\n")}
`);
}

await supervise(async (stack) => {
  const [verb, ...command] = Deno.args;
  if ((verb === "exec" || verb === "--") && command.length > 0) {
    return runInRig(await openRig(stack), command);
  }
  if (verb !== undefined) {
    console.error(USAGE);
    return 2;
  }
  const running = findRig();
  if (running) {
    describe(running);
    return 0;
  }
  const asked = Deno.env.get("RADIAL_RIG") === "new";
  const rig = await openRig(stack);
  if (!asked) {
    await rm(SHARED_RIG, { force: true });
    await symlink(rig.directory, SHARED_RIG);
    stack.defer(() => rm(SHARED_RIG, { force: true }));
  }
  describe(rig);
  return new Promise(() => {});
});
