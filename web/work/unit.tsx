import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ChevronDown, ChevronRight, FileDiff } from "lucide-preact";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { UnitRow } from "../../core/operations/pages/rows.ts";
import { typeTitle } from "../format.ts";
import { useRead } from "../live.ts";
import { useQuery } from "../query.ts";
import { useSpace } from "../space.ts";
import { Diff } from "../text/diff.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Options } from "../ui/form.tsx";
import { Notice, Some, Tabs } from "../ui/layout.tsx";
import { Cost, Person, Time } from "../ui/people.tsx";
import { APPROVALS, Badge } from "../ui/status.tsx";
import { Checks, Delivery, Review } from "./evidence.tsx";
import { CarriedReviews, MadeFrom } from "./inputs.tsx";
import { AskForm, ReviseForm } from "./request-form.tsx";
import { VerdictForm } from "./verdict-form.tsx";

interface UnitProps {
  unit: UnitRow;
  /** Whether it starts open. It then stays as the reader leaves it. */
  expanded?: boolean;
  /** The id of the version to show unless the URL names another. The head, if absent. */
  version?: string;
  /** In place of its type's name, such as `ADR 4`. */
  tag?: string;
}

/** A unit, at the version in `?artifact=`, compared with the one in `?from=`. */
export function UnitCard({ unit, expanded = false, version, tag }: UnitProps): VNode {
  const query = useQuery();
  const all = [...unit.versions, ...unit.duplicates];
  const withId = (wanted?: string): ArtifactSummary | undefined =>
    all.find(({ id }) => id === wanted);
  const linked = withId(query.get("artifact"));
  const shown = linked ?? withId(version) ?? unit.versions.at(-1)!;
  const from = linked && withId(query.get("from"));
  const [open, setOpen] = useState(expanded || linked !== undefined);
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!linked) return;
    setOpen(true);
    ref.current?.scrollIntoView({ block: "nearest" });
  }, [linked !== undefined]);
  const before = unit.versions[shown.version - 2];
  const versions = all.map((each) => ({
    label: `v${each.version}${each.duplicate ? " duplicate" : ""}`,
    url: query.with({ artifact: each.id, from: undefined }),
    current: each === shown,
  }));
  return (
    <article ref={ref} class="card unit" aria-label={`${typeTitle(unit.type)}: ${shown.title}`}>
      <div class="card-head">
        <h3 class="grow">
          <button
            type="button"
            class="disclosure"
            aria-expanded={open}
            onClick={() =>
              setOpen(!open)}
          >
            {open ? <ChevronDown /> : <ChevronRight />}
            <span class="muted">{tag ?? typeTitle(unit.type)}</span>
            <bdi>{shown.title}</bdi>
          </button>
        </h3>
        <Badge of={APPROVALS[shown.approval]} />
      </div>
      <div class="meta">
        <Person did={shown.author} />
        <Time at={shown.createdAt} />
        <Cost {...shown} />
        <div class="grow" />
        {all.length > 1 && <Tabs name="Versions" tabs={versions} />}
        {before && (
          <a
            class="button quiet"
            aria-current={from ? "true" : undefined}
            href={query.with({ artifact: shown.id, from: from ? undefined : before.id })}
          >
            <FileDiff />Changes
          </a>
        )}
      </div>
      <Delivery artifact={shown} />
      {open && from && unit.versions.length > 2 && (
        <label class="meta muted">
          Compared with
          <select
            class="small"
            value={from.id}
            onChange={(e) => query.set({ from: e.currentTarget.value })}
          >
            <Options
              of={unit.versions.filter((it) =>
                it !== shown
              ).map((it) => [it.id, `v${it.version}`])}
            />
          </select>
        </label>
      )}
      {open && <Version key={shown.uri} summary={shown} from={from?.uri} />}
    </article>
  );
}

function Version({ summary, from }: { summary: ArtifactSummary; from?: string }): VNode {
  const { data, error } = useRead("showArtifact", { artifact: summary.uri });
  if (!data) {
    return error
      ? <Notice tone="red" text={error} />
      : <div class="card-part loading" aria-busy="true" />;
  }
  return (
    <>
      {summary.duplicate && (
        <Notice
          tone="grey"
          text="Another answer to the same request counts in place of this one."
        />
      )}
      {summary.unchanged && (
        <Notice
          tone="grey"
          text={summary.prev ? `Nothing was changed: ${summary.unchanged}` : "Nothing was changed."}
        />
      )}
      {summary.inputs.map((input) => <MadeFrom key={input.uri} artifact={summary} input={input} />)}
      {from ? <Diff key={from} from={from} to={data.uri} /> : (
        <div class="card-part">
          {data.brief && (
            <details class="brief">
              <summary class="muted">What was asked</summary>
              <Markdown text={data.brief} />
            </details>
          )}
          <Markdown text={data.body} />
        </div>
      )}
      {data.checks && <Checks run={data.checks} />}
      {data.pull?.ci === "failed" && data.pull.ciDetail && (
        <Notice tone="red" text={`CI: ${data.pull.ciDetail}`} />
      )}
      <Some of={data.reviews}>{(review) => <Review key={review.uri} review={review} />}</Some>
      <CarriedReviews carried={data.carried} />
      <Actions artifact={summary} />
    </>
  );
}

function Actions({ artifact }: { artifact: ArtifactSummary }): VNode | null {
  const { me, types } = useSpace();
  const query = useQuery();
  const [reviewing, setReviewing] = useState(false);
  const { id, type, target, head, ended, approval, version } = artifact;
  if (!me) return null;
  const revisable = !ended &&
    types.find(({ name }) => name === type)?.lifecycle !== "append-only";
  // While the form is open the URL holds this version, so that a newer one cannot replace it.
  const review = (on: boolean): void => {
    setReviewing(on);
    if (on) {
      query.set({
        artifact: id,
        from: query.get("artifact") === id ? query.get("from") : undefined,
      });
    } else if (head) query.set({ artifact: undefined, from: undefined });
  };
  if (reviewing) {
    return (
      <div class="card-foot">
        <VerdictForm artifact={artifact} revisable={revisable} onClose={() => review(false)} />
      </div>
    );
  }
  return (
    <div class="card-foot row wrap">
      <Button
        look={head && approval === "unreviewed" ? "primary" : undefined}
        hotkey="v"
        onClick={() => review(true)}
      >
        Review
      </Button>
      {head && revisable && (
        <DialogButton text="Revise" title={`Ask for v${version + 1}`}>
          {(close) => <ReviseForm artifact={artifact} onClose={close} />}
        </DialogButton>
      )}
      {!ended && (
        <>
          <DialogButton look="quiet" text="Get a review" title="Ask for a review">
            {(close) => (
              <AskForm target={target} type="review" subject={artifact} onClose={close} />
            )}
          </DialogButton>
          <DialogButton look="quiet" text="Ask" title="Ask an agent about this">
            {(close) => (
              <AskForm target={target} type="answer" basedOn={artifact} onClose={close} />
            )}
          </DialogButton>
        </>
      )}
    </div>
  );
}
