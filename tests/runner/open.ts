export * from "../../rig/runner.ts";
