// The operations that showing a goal takes.
export * from "../../core/operations/pages/review.ts";
export * from "../../core/operations/pages/work.ts";
export * from "../../core/operations/read/artifacts.ts";
export * from "../../core/operations/read/schedules.ts";
