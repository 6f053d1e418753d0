import { runProgram } from "../core/command/program.ts";
import { RADIALD } from "./registry.ts";

await runProgram(RADIALD);
