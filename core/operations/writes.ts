export * from "./write/comments.ts";
export * from "./write/goals.ts";
export * from "./write/guests.ts";
export * from "./write/members.ts";
export * from "./write/settings.ts";
export * from "./write/steer.ts";
export * from "./write/threads.ts";
export * from "./write/work.ts";
