import { isUnsettled } from "../../fold/rules.ts";
import { isFinished } from "../../fold/standing.ts";
import { headOf } from "../../fold/units.ts";
import type { AllowanceView } from "../../fold/views.ts";
import { shortId } from "../../records/id.ts";
import type { SpaceIndex } from "../../replica/index.ts";
import { read, upTo } from "../operation.ts";
import { placeFilter, readRequest, type TargetNames } from "../resolve.ts";

/** Those that can still give a turn or have one under way. A project's include its goals'. */
export function allowancesNamed(
  index: SpaceIndex,
  { request: name, ...names }: TargetNames & { request?: string },
): AllowanceView[] {
  const request = name === undefined ? undefined : readRequest(index, name);
  const { target = request?.target, project } = placeFilter(index, names);
  const targets = target ? [target] : index.allowing(project);
  return targets.flatMap((uri) => index.target(uri)?.allowances ?? []).filter(({ under }) => {
    const signed = index.request(under.uri);
    if (request) return under.uri === request.asked?.under || signed?.unit === request.unit;
    const unit = signed?.result && index.unit(signed.result.uri);
    return !signed ||
      (unit ? !isFinished(headOf(unit)) && !headOf(unit).idle : isUnsettled(signed));
  });
}

export const listAllowances = read({
  summary: "The fix-ups, updates and runs that people have allowed, and how many are used.",
  input: ({ place, limit }) => ({ ...place, limit }),
  refs: ["goal", "project"],
  run: ({ index }, input) =>
    upTo(
      input.limit,
      () =>
        allowancesNamed(index, input).filter(({ withdrawn }) => !withdrawn).map((allowance) => ({
          ...allowance.under,
          id: shortId(allowance.under.uri),
          ...allowance,
        })),
    ),
});
