import type { VNode } from "preact";
import { contentKey } from "../../core/change/format.ts";
import type { ArtifactView, RequestState } from "../../core/fold/views.ts";
import { shortId } from "../../core/records/id.ts";
import { costOf } from "../../core/text/money.ts";
import { plural } from "../../core/text/plural.ts";
import { quantity } from "../format.ts";
import { useRead, write } from "../live.ts";
import { File } from "../review/file.tsx";
import { ReviewContext, useFixed, useTicks, useUnsentReview } from "../review/state.ts";
import { href, type OutputOf } from "../server.ts";
import { mayChange, useSpace } from "../space.ts";
import { Markdown } from "../text/markdown.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { Notice, Page, Pending, Some } from "../ui/layout.tsx";
import { Person } from "../ui/people.tsx";
import { Badge, REQUESTS, WORKING } from "../ui/status.tsx";
import { OUTCOMES } from "../work/attempt.tsx";
import { Checks, Delivery, Review } from "../work/evidence.tsx";
import { FixUpNotes } from "../work/fix-up.tsx";
import { LEASE_POLL_MS } from "../work/request.tsx";

type Row = OutputOf<"compareAttempts">["attempts"][number];

/** Competing attempts, one to a column. */
export function AttemptsPage({ id }: { id: string }): VNode {
  const space = useSpace();
  const { data, error } = useRead("compareAttempts", { attempt: id }, LEASE_POLL_MS);
  if (!data) return <Pending error={error} />;
  const parent = data.goal
    ? { title: data.title, path: `/goals/${shortId(data.goal)}` }
    : undefined;
  return (
    <Page title={`${data.attempts.length} attempts`} parent={parent}>
      <div class="scroller attempts">
        {data.attempts.map((row) => (
          <Column key={row.number} row={row} mayPick={mayChange(space, data)} />
        ))}
      </div>
    </Page>
  );
}

function Column({ row, mayPick }: { row: Row; mayPick: boolean }): VNode {
  const { number, outcome, choice, request, delay, artifact, spend } = row;
  const state = request.state === "running" ? WORKING : REQUESTS[request.state as RequestState];
  return (
    <section class="stack" aria-label={`Attempt ${number}`}>
      <div class="card">
        <div class="card-head">
          <h2 class="grow">Attempt {number}</h2>
          <Badge of={outcome ? OUTCOMES[outcome] : state} />
          {artifact && !outcome && mayPick && (
            <ConfirmButton
              look="primary"
              text="Pick"
              title={`Pick attempt ${number}`}
              onConfirm={() => write("pickAttempt", { attempt: artifact.uri })}
            >
              The other attempts stop, their pull requests are closed and their branches are
              deleted. This one then goes to review.
            </ConfirmButton>
          )}
        </div>
        <div class="meta">
          {artifact && <Person did={artifact.author} />}
          <span class="muted clip">{choice || artifact?.model}</span>
          {spend.turns > 0 && <b>{costOf(spend)}</b>}
          {spend.turns > 0 && (
            <span class="muted">
              {quantity(spend.tokens)} tokens, {plural(spend.turns, "turn")}
            </span>
          )}
        </div>
        {delay && <Notice tone={delay.attention ? "amber" : "grey"} text={delay.text} />}
        {artifact && (
          <>
            <Delivery artifact={artifact} />
            <FixUpNotes artifact={artifact} />
            {artifact.checks && <Checks run={artifact.checks} />}
            <div class="card-part">
              <h3>
                <a href={href(`/review/${artifact.id}`)}>{artifact.title}</a>
              </h3>
              <Markdown text={artifact.body} />
            </div>
            {artifact.reviews.map((review) => <Review key={review.uri} review={review} />)}
          </>
        )}
      </div>
      {artifact?.commit && (
        <Diff key={`${artifact.uri} ${!artifact.diffstat}`} artifact={artifact} />
      )}
    </section>
  );
}

function Diff({ artifact }: { artifact: ArtifactView }): VNode {
  const { data, error } = useFixed("changedFiles", { artifact: artifact.id });
  const [unsent, ticks] = [useUnsentReview(artifact), useTicks(artifact)];
  return (
    <ReviewContext.Provider value={{ artifact, split: false, unsent }}>
      {error && <Notice tone="grey" text={error} />}
      <Some of={data?.files ?? []}>
        {(file) => (
          <File
            key={file.path}
            file={file}
            given={data!.first[contentKey(file)]}
            comments={[]}
            viewed={ticks.of(file)}
            onViewed={(on) => ticks.set(file, on)}
          />
        )}
      </Some>
    </ReviewContext.Provider>
  );
}
