// What a turn is told when an agent asked for it under an allowance, and no person typed anything.
import { allowanceFor } from "../../core/fold/allowance.ts";
import { isFinished } from "../../core/fold/standing.ts";
import { headOf } from "../../core/fold/units.ts";
import type { ArtifactView, RequestView } from "../../core/fold/views.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { quote, quoteInline } from "./quote.ts";

const MAX_EARLIER_RUNS = 20;

const FIX_UP = 'Mend what "Previous version" shows to be wrong: failed checks or CI, a conflict, ' +
  "or a reviewer's errors. Fix the cause, and change nothing else. Do not weaken, skip or delete " +
  "a test to make it pass: every change to a test is pointed out to the reviewer, so say why you " +
  "made it. If the failure is not this work's doing, submit with `--unchanged` and say so, which " +
  "hands it to a person.";

const UPDATE =
  "The work that this stands on has been revised or merged, and the two now conflict. " +
  "Take in the base as the steps above say, resolve the conflicts so that both keep their purpose, " +
  "and change nothing else.";

const RUN =
  "Often there will be nothing to do. Then submit with `--unchanged`, which bothers nobody.";

/** Paragraphs for the bundle's "Request". */
export function whyAsked(index: SpaceIndex, request: RequestView): string[] {
  const { asked, type } = request;
  const view = index.target(request.target)!;
  if (asked?.purpose === "fixUp") {
    const { turns } = allowanceFor(view, request, "fixUp")!;
    const { body } = index.request(asked.under)!;
    return [
      `This is automatic fix-up ${asked.slot} of at most ${turns}. ${FIX_UP}`,
      ...body ? ["The work was first asked for in these words:", quote(body)] : [],
    ];
  }
  if (asked?.purpose === "update") return [UPDATE];
  if (asked?.purpose !== "occurrence") return [];
  const runs = new Set(
    view.requests.filter((it) => it.asked?.under === asked.under).map((it) => it.unit),
  );
  const open = view.units.filter(({ key }) => runs.has(key) && key !== request.unit).map(headOf)
    .filter((head) => head.commit && !isFinished(head)).slice(-MAX_EARLIER_RUNS);
  return [
    `This is run ${asked.slot} of a schedule. ${type === "answer" ? "" : RUN}`,
    ...open.length > 0
      ? ["Earlier runs made these, which are not merged yet. Do not repeat them."]
      : [],
    ...open.map(({ branch = "", title }) => `Branch ${quoteInline(branch)}: ${quoteInline(title)}`),
  ];
}

/** For whoever reviews or revises a version. */
export function changedTestsText({ fixUp }: ArtifactView): string | undefined {
  return fixUp?.tests &&
    "#### Fix-ups changed the tests\n\nCheck that none was weakened to make it pass.\n\n" +
      quote(fixUp.tests.paths.join("\n") || "Their names are withheld from this space.");
}
