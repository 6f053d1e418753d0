import { runProgram } from "../core/command/run.ts";
import { RADIALD } from "./registry.ts";

await runProgram(RADIALD);
