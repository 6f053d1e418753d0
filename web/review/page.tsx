import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { typeTitle } from "../format.ts";
import { type Reading, useRead } from "../live.ts";
import { useQuery } from "../query.ts";
import { href, type OutputOf } from "../server.ts";
import { useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice, Page, Pending, Tabs } from "../ui/layout.tsx";
import { Person, Time } from "../ui/people.tsx";
import { APPROVALS, Badge } from "../ui/status.tsx";
import { AttemptLink } from "../work/attempt.tsx";
import { ChecksDelay } from "../work/checks-delay.tsx";
import { Checks, Delivery, Review } from "../work/evidence.tsx";
import { FixUpNotes } from "../work/fix-up.tsx";
import { VerdictForm } from "../work/verdict-form.tsx";
import { Changes } from "./changes.tsx";
import { MergeButton } from "./merge.tsx";
import { ReviewContext, useFixed, useKept, useUnsentReview } from "./state.ts";
import { Trouble } from "./trouble.tsx";

const NARROW = "(width <= 760px)";

/** One version, line by line: against its base, or against the version in `?from=`. */
export function ReviewPage({ id }: { id: string }): VNode {
  const from = useQuery().get("from");
  const { data, error } = useRead("review", { artifact: id });
  const change = useFixed("changedFiles", { artifact: id, from });
  return data ? <Version page={data} change={change} from={from} /> : <Pending error={error} />;
}

function useNarrow(): boolean {
  const [narrow, setNarrow] = useState(matchMedia(NARROW).matches);
  useEffect(() => {
    const media = matchMedia(NARROW);
    media.onchange = ({ matches }) => setNarrow(matches);
    return () => void (media.onchange = null);
  }, []);
  return narrow;
}

interface VersionProps {
  page: OutputOf<"review">;
  change: Reading<OutputOf<"changedFiles">>;
  from?: string;
}

function Version({ page, change, from }: VersionProps): VNode {
  const { artifact, parent } = page;
  const { me } = useSpace();
  const { type, version, title, head, approval, pull } = artifact;
  const unsent = useUnsentReview(artifact);
  const [split, setSplit] = useKept("split", false);
  const [reviewing, setReviewing] = useState(false);
  const narrow = useNarrow();
  const pending = unsent.values.findings.length;
  const due = pending > 0 || head && approval === "unreviewed" && pull?.state !== "merged";
  const actions = (
    <>
      {me && (
        <Button
          look={due ? "primary" : undefined}
          hotkey="v"
          onClick={() => setReviewing(true)}
        >
          {pending > 0 ? `Finish review (${pending})` : "Review"}
        </Button>
      )}
      <MergeButton artifact={artifact} hotkey="m" />
    </>
  );
  return (
    <ReviewContext.Provider value={{ artifact, from, split: split && !narrow, unsent }}>
      <Page
        title={title}
        crumb={`${typeTitle(type)} v${version}`}
        parent={parent}
        actions={actions}
      >
        <Changes page={page} change={change} onSplit={setSplit}>
          <Overview page={page} />
        </Changes>
      </Page>
      {reviewing && (
        <Dialog title={`Review v${version}`} onClose={() => setReviewing(false)}>
          <VerdictForm
            artifact={artifact}
            onClose={() => setReviewing(false)}
          />
        </Dialog>
      )}
    </ReviewContext.Provider>
  );
}

function Overview({ page: { artifact, unit, beingRevised } }: Pick<VersionProps, "page">): VNode {
  const { route } = useLocation();
  const { title, author, createdAt, approval, commit, body, checks, reviews, head } = artifact;
  const latest = unit.versions.at(-1)!;
  const versions = unit.versions.map(({ id, version }) => (
    { label: `v${version}`, url: href(`/review/${id}`), current: id === artifact.id }
  ));
  return (
    <div class="overview">
      <div class="row wrap">
        <h1 class="title grow">
          <bdi>{title}</bdi>
        </h1>
        {versions.length > 1 && <Tabs name="Versions" tabs={versions} />}
      </div>
      <div class="overview-facts">
        <div class="meta">
          <Badge of={APPROVALS[approval]} />
          <Person did={author} />
          <Time at={createdAt} />
        </div>
        <Delivery artifact={artifact} />
        <AttemptLink of={artifact} />
      </div>
      <FixUpNotes artifact={artifact} />
      {artifact.checksPending && <ChecksDelay artifact={artifact.uri} />}
      {!head && (
        <div class="trouble blue">
          <b class="grow">This is not the latest version.</b>
          <Button onClick={() => route(href(`/review/${latest.id}?from=${artifact.id}`))}>
            See what v{latest.version} changed
          </Button>
        </div>
      )}
      {head && beingRevised
        ? <Notice tone="grey" text={`Version ${latest.version + 1} has been asked for.`} />
        : <Trouble artifact={artifact} />}
      {(commit !== undefined || reviews.length > 0) && (
        <div class="card">
          {commit !== undefined && (
            <div class="card-part summary" tabIndex={0}>
              <Markdown text={body} />
            </div>
          )}
          {checks && <Checks run={checks} />}
          {reviews.map((review) => <Review key={review.uri} review={review} />)}
        </div>
      )}
    </div>
  );
}
