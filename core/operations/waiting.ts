import { RadialError } from "../errors.ts";
import { remedyFor } from "../fold/rules.ts";
import type { RequestView } from "../fold/views.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { firstLine } from "../text/terminal.ts";
import { follow, type FollowOptions } from "../follow.ts";
import { whyStranded } from "./delay.ts";
import type { Context } from "./operation.ts";
import { readRequest } from "./resolve.ts";

export interface WaitOptions extends Omit<FollowOptions, "warn"> {
  /** Wait on while the request needs a person: it is parked or held, or its goal has ended. */
  keepWaiting?: boolean;
  onChange?(request: RequestView): void;
}

/** The request once no agent can take it further, or as it stands when the signal aborts. */
export async function untilSettled(
  { index, openBus, warn }: Context,
  text: string,
  options: WaitOptions,
): Promise<RequestView> {
  const { uri } = readRequest(index, text);
  const stopped = await follow(await openBus(), { ...options, warn }, () => {
    const request = index.request(uri);
    if (!request) {
      throw new RadialError(`${uri} was deleted or its author removed; make a new request`);
    }
    const final = ["done", "declined", "retracted"].includes(request.state);
    if (final || (!options.keepWaiting && obstacle(index, request))) return request;
    options.onChange?.(request);
  });
  return stopped ?? readRequest(index, uri);
}

/** Why a request will not be done without a person, and what that person can do. */
export function obstacle(index: SpaceIndex, request: RequestView): string | undefined {
  const message = request.question && index.message(request.question.uri);
  const said = firstLine(message?.body ?? "");
  const name = `request ${request.id}`;
  switch (request.state) {
    case "done":
      return undefined;
    case "retracted":
      return `${name} was retracted; make a new one if the work is still wanted`;
    case "declined":
      return `${name} was declined: "${said}"; ask someone else with \`radial request create\``;
    case "held":
      return `${name} is held since a member was removed; ask again with \`radial request create\``;
    case "parked":
      return `${name} is parked on a question: "${said}"; reply with ` +
        `\`radial message post --parent ${message?.id} --body TEXT\``;
  }
  if (request.ended) {
    return `the goal of request ${request.id} has ended; \`radial goal reopen\` resumes it`;
  }
  const stranded = whyStranded(index, request);
  return stranded && `${name} ${stranded}; ${remedyFor(request)}`;
}
