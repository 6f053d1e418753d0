import { runningClaim } from "../../claims/running.ts";
import type { RequestView } from "../../fold/views.ts";
import { type Delay, delayOf } from "../delay.ts";
import { type Context, read, upTo } from "../operation.ts";
import {
  didOf,
  ifGiven,
  placeFilter,
  readRequest,
  REQUEST_STATES,
  requestType,
  UNSETTLED,
} from "../resolve.ts";

/** Under the minute after which an assistant's client usually gives up on a call. */
const DEFAULT_WAIT_SECONDS = 45;
const MAX_WAIT_SECONDS = 3600;

/** `state` follows from the records alone. Whether an open request runs also depends on the time. */
function withRunning(
  context: Context,
  request: RequestView,
): RequestView & { running: boolean; delay?: Delay } {
  const claim = runningClaim(request, context.index.space().agents, Date.now());
  return { ...request, running: claim !== undefined, delay: delayOf(context, request) };
}

export const listRequests = read({
  summary: "Requests, the newest first. Unsettled ones unless told otherwise.",
  input: ({ z, place, optional, limit }) => ({
    ...place,
    state: z.array(z.enum(REQUEST_STATES)).min(1).optional(),
    type: optional,
    assignee: optional,
    limit,
  }),
  refs: ["goal", "project"],
  async run(context, query) {
    const { index } = context;
    const filter = {
      ...placeFilter(index, query),
      states: query.state ?? UNSETTLED,
      live: query.state === undefined && query.goal === undefined,
      type: ifGiven(query.type, (name) => requestType(index, name)),
      assignee: await ifGiven(query.assignee, (name) => didOf(context, name)),
    };
    return upTo(
      query.limit,
      (limit) =>
        index.requests({ ...filter, newestFirst: true, limit }).map((it) =>
          withRunning(context, it)
        ),
    );
  },
});

export const showRequest = read({
  summary: "A request and where it stands. `delay` says why it is not moving.",
  input: ({ text }) => ({ request: text }),
  refs: ["request"],
  run: (context, { request }) => withRunning(context, readRequest(context.index, request)),
});

export const waitForRequest = read({
  summary:
    "Waits until a request is done or needs a person, or the time is up, and returns it as it then is.",
  input: ({ z, text }) => ({
    request: text,
    seconds: z.int().min(1).max(MAX_WAIT_SECONDS).optional()
      .describe(`${DEFAULT_WAIT_SECONDS} unless given`),
  }),
  refs: ["request"],
  notIn: { cli: "`request wait` calls `untilSettled` itself, to show each change as it comes" },
  async run(context, { request: name, seconds = DEFAULT_WAIT_SECONDS }) {
    const { obstacle, untilSettled } = await import("../waiting.ts");
    const signal = AbortSignal.any(
      [context.signal ?? [], AbortSignal.timeout(seconds * 1000)].flat(),
    );
    const request = await untilSettled(context, name, { signal });
    return { ...withRunning(context, request), obstacle: obstacle(context.index, request) };
  },
});
