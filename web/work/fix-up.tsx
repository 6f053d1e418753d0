import type { VNode } from "preact";
import { describeFixUp } from "../../core/fold/fix-ups.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import { plural } from "../../core/text/plural.ts";
import { searchOf } from "../query.ts";
import { Visible } from "../review/paint.tsx";
import { href } from "../server.ts";
import { type Draft, Field, Options } from "../ui/form.tsx";
import { Notice } from "../ui/layout.tsx";

const OFFERED = [1, 2, 3, 5, 10];

/** What agents did to a version by themselves, and which tests they touched in doing it. */
export function FixUpNotes({ artifact }: { artifact: ArtifactSummary }): VNode {
  const [said, tests] = [describeFixUp(artifact), artifact.fixUp?.tests];
  return (
    <>
      {said && <Notice tone={artifact.fixUp?.stopped ? "amber" : "grey"} text={said} />}
      {tests && (
        <div class="trouble amber" role="group" aria-label="Changed tests">
          <b class="grow">
            Fix-ups changed {plural(tests.count, "test file")}. Check that none was weakened.
          </b>
          {tests.paths.map((file) => (
            <a key={file} href={href(`/review/${artifact.id}${searchOf({ file })}`)}>
              <code>
                <Visible text={file} />
              </code>
            </a>
          ))}
        </div>
      )}
    </>
  );
}

/** With `unset`, the field may be left empty. `held` is a number to offer besides the usual ones. */
export function FixUpField({ draft, unset, held = 0 }: {
  draft: Pick<Draft<{ fixUp: string }>, "field">;
  unset?: string;
  held?: number;
}): VNode {
  const counts = [...new Set([0, held, ...OFFERED])].sort((a, b) => a - b);
  return (
    <Field
      label="Fix-ups"
      hint="Revisions that agents may make after a failure, before you are asked."
    >
      <select {...draft.field("fixUp")}>
        {unset && <option value="">{unset}</option>}
        <Options of={counts.map((count) => [String(count), count ? `Up to ${count}` : "None"])} />
      </select>
    </Field>
  );
}

export function numberIn(text: string | undefined): number | undefined {
  return text ? Number(text) : undefined;
}
