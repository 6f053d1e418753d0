// What is known about one version: where its code is, how its checks went, and who said what.
import type { VNode } from "preact";
import { Check, GitBranch, GitCommitHorizontal, GitMerge, RotateCcw } from "lucide-preact";
import type { ArtifactSummary, CheckRunView, ReviewView } from "../../core/fold/views.ts";
import { checksState, mergeState } from "../../core/fold/standing.ts";
import { splitUri } from "../../core/records/uri.ts";
import { plural } from "../../core/text/plural.ts";
import { withoutEscapes } from "../../core/text/terminal.ts";
import { duration } from "../format.ts";
import { Link } from "../text/link.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Avatar, Cost, Name, Time } from "../ui/people.tsx";
import { Badge, Mark, outcome, PULLS } from "../ui/status.tsx";

const SHORT_COMMIT_LENGTH = 7;

export function Delivery({ artifact }: { artifact: ArtifactSummary }): VNode | null {
  const { pr, pull, branch, commit, base, baseCommit } = artifact;
  const checks = checksState(artifact);
  if (!pr && !branch && !commit) return null;
  const [state, tone, icon] = PULLS[pull?.state ?? "open"];
  const number = pr && /\/(\d+)\/?$/.exec(pr)?.[1];
  const name = number ? `#${number}` : "Pull request";
  return (
    <div class="meta">
      {pr && (
        <Link to={pr}>
          <Badge
            of={pull ? [`${name} ${state.toLowerCase()}`, tone, icon] : [name, "grey", icon]}
          />
        </Link>
      )}
      {!pr && pull && pull.state !== "open" && <Badge of={[state, tone, icon]} />}
      {mergeState(artifact) === "conflicts" && <Badge of={["Conflicts", "red", GitMerge]} />}
      {checks && <Badge of={outcome("Checks", checks)} />}
      {pull?.ci && (
        <span title={pull.ciDetail}>
          <Badge of={outcome("CI", pull.ci)} />
        </span>
      )}
      {branch && (
        <span class="ref">
          <GitBranch />
          <span class="clip">{branch}</span>
        </span>
      )}
      {commit && (
        <span class="ref" title={commit}>
          <GitCommitHorizontal />
          {commit.slice(0, SHORT_COMMIT_LENGTH)}
        </span>
      )}
      {base && (
        <span class="ref" title={baseCommit}>
          <span class="clip">from {base}</span>
        </span>
      )}
    </div>
  );
}

export function Checks({ run }: { run: CheckRunView }): VNode {
  return (
    <div class="checks" role="group" aria-label="Checks">
      {run.results.map(({ name, command, exitCode, durationMs, output }, at) => (
        <details key={at} open={exitCode !== 0}>
          <summary>
            <Mark of={outcome("", exitCode === 0 ? "passed" : "failed")} />
            <b class="clip">{name}</b>
            <code class="muted clip grow">{command}</code>
            <span class="muted">
              {exitCode !== 0 && `exit ${exitCode} · `}
              {duration(durationMs)}
            </span>
          </summary>
          <pre
            class="code"
            tabIndex={0}
          >{withoutEscapes(output).trimEnd() || "It printed nothing."}</pre>
        </details>
      ))}
    </div>
  );
}

export function Review({ review }: { review: ReviewView }): VNode {
  const { author, verdict, human, duplicate, body, findings, createdAt } = review;
  const own = verdict === "approve" && splitUri(review.subject.uri).did === author;
  return (
    <div class="card-part message">
      <Avatar did={author} />
      <div class="message-head">
        <Name did={author} />
        {verdict === "approve"
          ? (
            <span class={`verdict ${own ? "grey" : "green"}`}>
              <Check />
              {human ? "approved" : "advises approval"}
            </span>
          )
          : (
            <span class="verdict amber">
              <RotateCcw />
              {human ? "requested changes" : "advises changes"}
            </span>
          )}
        {findings.length > 0 && <span class="muted">with {plural(findings.length, "comment")}
        </span>}
        <Time at={createdAt} />
        {own && <span class="badge grey">Their own work, so this does not count</span>}
        {duplicate && <span class="badge grey">Duplicate</span>}
        <Cost {...review} />
      </div>
      <div class="message-body">
        {body && <Markdown text={body} />}
      </div>
    </div>
  );
}
