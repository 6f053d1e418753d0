// Every command loads these, so they import no action and no large library except lazily.
export { listAllowances } from "./read/allowances.ts";
export * from "./read/artifacts.ts";
export * from "./read/goals.ts";
export * from "./read/log.ts";
export * from "./read/requests.ts";
export { search } from "./read/search.ts";
export * from "./read/space.ts";
export * from "./read/status.ts";
export * from "./read/threads.ts";
export * from "./read/departure.ts";
export * from "./read/attempts.ts";
export * from "./read/schedules.ts";
