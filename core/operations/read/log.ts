import { runningClaim } from "../../claims/running.ts";
import { RadialError } from "../../errors.ts";
import { byTime } from "../../fold/order.ts";
import { read } from "../operation.ts";
import { readRequest } from "../resolve.ts";

export const requestLog = read({
  summary:
    "A page of what an agent did on a request, if it ran on this machine or its operator shares " +
    "logs in a private space. For the next page, give the reply's `agent`, `turn`, and `next` as `from`.",
  input: ({ z, text, optional }) => ({
    request: text,
    agent: optional,
    turn: z.int().min(1).optional(),
    from: z.int().min(0).optional(),
  }),
  refs: ["request"],
  async run(context, { request: name, turn, from = 0, ...given }) {
    const { index, isPrivate, offline, nameOf, signal } = context;
    const request = readRequest(index, name);
    const query = { request: request.uri, turn, from };
    const running = runningClaim(request, index.space().agents, Date.now());
    const maker = request.result && index.artifact(request.result.uri)?.author;
    const wanted = turn === undefined ? running?.author ?? maker : given.agent;
    const claim = request.claims.toSorted(byTime)
      .findLast(({ author }) => author === (wanted ?? author));
    const agent = wanted ?? claim?.author;
    const page = await context.localLog?.(query, agent);
    if (page) return { ...page, request: request.uri, agent };
    if (!agent) {
      throw new RadialError(`no agent has taken request ${request.id}; see \`radial status\``);
    }
    if (!isPrivate) {
      throw new RadialError(
        `a public space carries no logs; ask the operator of ${
          nameOf(agent)
        }, or see \`radial status\``,
      );
    }
    // An older daemon drops the connection of whoever asks it this.
    if (!claim?.progress?.sharesLog) {
      throw new RadialError(
        `${nameOf(agent)} has not shared this log; its operator can set \`run.shareLogs\``,
      );
    }
    if (offline) throw new RadialError("that log is on another machine; leave out --offline");
    const remote = await (await context.openBus()).readLog!(agent, query, signal);
    return { ...remote, request: request.uri, agent };
  },
});
