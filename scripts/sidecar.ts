// Prints the path of a sidecar binary made from this checkout, for a daemon that runs from source.
import { sidecarBinary } from "../rig/sidecar.ts";

console.log(await sidecarBinary());
