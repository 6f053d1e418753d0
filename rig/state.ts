import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { PermanentError } from "./until.ts";

/** How to reach a running rig. */
export interface Rig {
  /** Holds `rig.json` and the services' data and logs. */
  directory: string;
  /** The process that started the services. It stays in the machine's own network. */
  pid: number;
  /** A process inside the rig's network namespace; absent when the machine's engine is used. */
  namespacePid?: number;
  plcUrl: string;
  pds: { a: string; b: string };
  dockerHost: string;
  /** The address at which a container reaches a server that listens on `0.0.0.0` in the rig. */
  gateway: string;
}

let current: Rig | undefined;

/** The rig that this process runs in. */
export function rig(): Rig {
  if (!process.env.RADIAL_RIG) {
    throw new PermanentError(
      "this needs the rig: use `deno task test FILE` or `deno task rig exec COMMAND`. " +
        "A test file that does not import rig/state.ts, directly or not, is a unit test and gets none",
    );
  }
  return current ??= readRig(process.env.RADIAL_RIG);
}

export function readRig(directory: string): Rig {
  return JSON.parse(readFileSync(join(directory, "rig.json"), "utf8"));
}

/** What Radial's programs need in order to use the rig's services in place of the public ones. */
export function rigEnv({ plcUrl, pds, dockerHost }: Rig = rig()): Record<string, string> {
  return {
    RADIAL_PLC_URL: plcUrl,
    RADIAL_HANDLE_RESOLVER: pds.a,
    DOCKER_HOST: dockerHost,
    RADIAL_RELAYS: "disabled",
  };
}
