import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ChevronDown, ChevronRight, FileDiff, History } from "lucide-preact";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { UnitRow } from "../../core/operations/pages/rows.ts";
import { typeTitle } from "../format.ts";
import { useRead } from "../live.ts";
import { useQuery } from "../query.ts";
import { Comment } from "../review/comment.tsx";
import { MergeButton } from "../review/merge.tsx";
import { Trouble } from "../review/trouble.tsx";
import { href } from "../server.ts";
import { useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Notice, Some, Tabs } from "../ui/layout.tsx";
import { Cost, Person, Time } from "../ui/people.tsx";
import { APPROVALS, Badge } from "../ui/status.tsx";
import { AttemptLink } from "./attempt.tsx";
import { ChecksDelay } from "./checks-delay.tsx";
import { Checks, Delivery, Review } from "./evidence.tsx";
import { FixUpNotes } from "./fix-up.tsx";
import { FileList } from "./file-list.tsx";
import { Preview } from "./graph-editor.tsx";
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

/** A unit, at the version in `?artifact=`. */
export function UnitCard({ unit, expanded = false, version, tag }: UnitProps): VNode {
  const query = useQuery();
  const all = [...unit.versions, ...unit.duplicates];
  const withId = (wanted?: string): ArtifactSummary | undefined =>
    all.find(({ id }) => id === wanted);
  const linked = withId(query.get("artifact"));
  const shown = linked ?? withId(version) ?? unit.versions.at(-1)!;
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
    url: query.with({ artifact: each.id }),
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
        {!shown.head && !shown.duplicate && <Badge of={["Old version", "grey", History]} />}
        {!shown.idle && shown.attempt?.outcome !== "lost" && (
          <Badge of={APPROVALS[shown.approval]} />
        )}
      </div>
      <div class="meta">
        <Person did={shown.author} />
        <Time at={shown.createdAt} />
        <Cost {...shown} />
        <div class="grow" />
        {all.length > 1 && <Tabs name="Versions" tabs={versions} />}
        <a
          class="button quiet"
          href={href(`/review/${shown.id}${before && !shown.commit ? `?from=${before.id}` : ""}`)}
        >
          <FileDiff />
          {before || shown.commit ? "Changes" : "Comment on lines"}
        </a>
      </div>
      <AttemptLink of={shown} />
      <Delivery artifact={shown} />
      <FixUpNotes artifact={shown} />
      {shown.checksPending && <ChecksDelay artifact={shown.uri} />}
      {open && <Version key={shown.uri} summary={shown} />}
    </article>
  );
}

function Version({ summary }: { summary: ArtifactSummary }): VNode {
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
      <Trouble artifact={summary} />
      <div class="card-part">
        {data.brief && (
          <details class="brief">
            <summary class="muted">What was asked</summary>
            <Markdown text={data.brief} />
          </details>
        )}
        <Markdown text={data.body} />
        {data.tasks && (
          <details class="brief" open={!data.tasksStarted}>
            <summary class="muted">Proposed tasks, which an approval starts</summary>
            <Preview tasks={data.tasks} />
          </details>
        )}
      </div>
      {data.commit && <FileList artifact={data} />}
      {data.checks && <Checks run={data.checks} />}
      {data.pull?.ci === "failed" && data.pull.ciDetail && (
        <Notice tone="red" text={`CI: ${data.pull.ciDetail}`} />
      )}
      <Some of={data.reviews}>{(review) => <Review key={review.uri} review={review} />}</Some>
      <CarriedReviews carried={data.carried} />
      {data.comments.length > 0 && (
        <div class="notes">
          <Some of={data.comments}>
            {(each) => <Comment key={each.id} comment={each} artifact={summary} />}
          </Some>
        </div>
      )}
      <Actions artifact={summary} />
    </>
  );
}

function Actions({ artifact }: { artifact: ArtifactSummary }): VNode | null {
  const { me, types } = useSpace();
  const query = useQuery();
  const [reviewing, setReviewing] = useState(false);
  const { id, type, target, head, ended, approval, version, commit } = artifact;
  if (!me) return null;
  const due = head && approval === "unreviewed";
  const revisable = !ended && artifact.attempt?.outcome !== "lost" &&
    types.find(({ name }) => name === type)?.lifecycle !== "append-only";
  // While the form is open the URL holds this version, so that a newer one cannot replace it.
  const review = (on: boolean): void => {
    setReviewing(on);
    if (on || head) query.set({ artifact: on ? id : undefined });
  };
  if (reviewing) {
    return (
      <div class="card-foot">
        <VerdictForm artifact={artifact} onClose={() => review(false)} />
      </div>
    );
  }
  return (
    <div class="card-foot row wrap">
      {commit && (
        <a
          class={`button ${due ? "primary" : ""}`}
          aria-keyshortcuts="v"
          href={href(`/review/${id}`)}
        >
          Read the code
        </a>
      )}
      <Button
        look={due && !commit ? "primary" : undefined}
        hotkey={commit ? undefined : "v"}
        onClick={() => review(true)}
      >
        Review
      </Button>
      <MergeButton artifact={artifact} />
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
