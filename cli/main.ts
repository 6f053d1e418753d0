import { runProgram } from "../core/command/run.ts";
import { RADIAL } from "./registry.ts";

await runProgram(RADIAL);
