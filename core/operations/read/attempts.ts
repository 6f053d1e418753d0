import { describeChoice } from "../../claims/rank.ts";
import { runningClaim } from "../../claims/running.ts";
import { attemptsIn } from "../../fold/attempts.ts";
import { isUnsettled } from "../../fold/rules.ts";
import { sumOf } from "../../fold/spend.ts";
import { headOf } from "../../fold/units.ts";
import { readAttempt } from "../attempt.ts";
import { delayOf } from "../delay.ts";
import { read } from "../operation.ts";

export const compareAttempts = read({
  summary: "Competing attempts side by side: each one's latest version, files, checks and cost. " +
    "diff_artifact gives an attempt's patch.",
  input: ({ text }) => ({ attempt: text.describe("Any attempt's request or artifact") }),
  refs: ["attempt"],
  run(context, input) {
    const { index } = context;
    const { target, type, targetTitle, author, goal, attempt } = readAttempt(index, input.attempt);
    const view = index.target(target)!;
    const attempts = attemptsIn(view, attempt!.contest).map((first) => {
      const { contest, number, outcome } = first.attempt!;
      const requests = view.requests.filter(({ attempt }) =>
        attempt?.contest === contest && attempt.number === number
      );
      const request = requests.find((it) => it.unit === first.unit && isUnsettled(it)) ?? first;
      const unit = view.units.find(({ key }) => key === first.unit);
      const running = runningClaim(request, index.space().agents, Date.now());
      return {
        number,
        outcome,
        choice: describeChoice(first),
        /** The one that is under way, or else the first. */
        request: { uri: request.uri, id: request.id, state: running ? "running" : request.state },
        delay: delayOf(context, request),
        artifact: unit && headOf(unit),
        /** Its revisions and reviews included. */
        spend: sumOf(requests.flatMap(({ spend }) => spend ?? [])),
      };
    });
    return { type, title: targetTitle, author, goal, attempts };
  },
});
