// `radiald` from source. It has no sidecar beside it, so one is packed for the commands that need it.
import process from "node:process";
import { needsSidecar } from "../rig/machine.ts";

if (needsSidecar(Deno.args)) {
  process.env.RADIAL_SIDECAR ||= await (await import("../rig/sidecar.ts")).sidecarBinary();
}
await import("../daemon/main.ts");
