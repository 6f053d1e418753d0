import type { ComponentChildren, VNode } from "preact";
import type { Listing } from "../../core/operations/operation.ts";
import type { Delayed } from "../../core/operations/read/status.ts";
import { typeTitle } from "../format.ts";
import { useRead } from "../live.ts";
import { href } from "../server.ts";
import { Page, Pending, Section, Some } from "../ui/layout.tsx";
import { Person, Time } from "../ui/people.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { TurnProgress } from "../work/progress.tsx";
import { LEASE_POLL_MS } from "../work/request.tsx";
import { summaryOf } from "./inbox.tsx";

const ROWS = 200;

export function StatusPage(): VNode {
  const { data, error } = useRead("status", { limit: ROWS }, LEASE_POLL_MS);
  if (!data) return <Pending error={error} />;
  return (
    <Page title="Status">
      <div class="scroller" tabIndex={0}>
        <div class="column">
          <Part title="Running" of={data.running}>
            {({ claim, ...work }) => (
              <Line key={work.id} {...work} since={claim.createdAt}>
                <span class="row wrap">
                  <Person did={claim.author} />
                  <TurnProgress claim={claim} />
                </span>
              </Line>
            )}
          </Part>
          <Part title="Waiting on you" of={data.inbox}>
            {(item) => (
              <Line
                key={item.kind + item.subject.id}
                id={item.subject.id}
                type={item.kind}
                targetTitle={item.targetTitle}
                since={item.subject.createdAt}
              >
                <span class="clip">{summaryOf(item)}</span>
              </Line>
            )}
          </Part>
          <Part title="Stuck" of={data.stuck}>{delayedLine}</Part>
          <Part title="Queued" of={data.queued}>{delayedLine}</Part>
        </div>
      </div>
    </Page>
  );
}

function delayedLine(work: Delayed): VNode {
  return (
    <Line key={work.id} {...work}>
      <Sentence text={work.delay.text} />
    </Line>
  );
}

function Part<Item>(
  { title, of, children }: { title: string; of: Listing<Item>; children(item: Item): VNode },
): VNode {
  return (
    <Section title={title} count={of.more ? undefined : of.items.length}>
      {of.items.length === 0 ? <p class="hint">Nothing.</p> : (
        <div class="card rows">
          <Some of={of.items}>{children}</Some>
        </div>
      )}
      {of.more && <p class="hint">There are more than these {ROWS}.</p>}
    </Section>
  );
}

function Line(
  { id, type, targetTitle, since, children }:
    & Pick<Delayed, "id" | "type" | "targetTitle" | "since">
    & { children: ComponentChildren },
): VNode {
  return (
    <a class="line" data-row href={href(`/go?to=${id}`)}>
      <span class="grow">
        <span class="row">
          <span class="muted">{typeTitle(type)}</span>
          <b class="clip">{targetTitle}</b>
        </span>
        <span class="reason muted">{children}</span>
      </span>
      <span class="when wide-only">
        <Time at={since} />
      </span>
    </a>
  );
}
