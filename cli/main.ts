import { runProgram } from "../core/command/program.ts";
import { RADIAL } from "./registry.ts";

await runProgram(RADIAL);
