import type { VNode } from "preact";
import type { Spend } from "../../../core/control/types.ts";
import { dollars } from "../../../core/text/money.ts";
import { plural } from "../../../core/text/plural.ts";
import { quantity } from "../../format.ts";
import { useRead } from "../../live.ts";
import { useQuery } from "../../query.ts";
import { Section, Tabs } from "../../ui/layout.tsx";

const DAYS = 30;
const DAY_MS = 86_400_000;
const POLL_MS = 5000;
const LABELLED_EVERY = 7;

const MEASURES: Record<keyof Spend, [label: string, format: (value: number) => string]> = {
  costMicroUsd: ["Cost", dollars],
  tokens: ["Tokens", quantity],
  turns: ["Turns", quantity],
};

const dayName = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export function SpendPlot(): VNode {
  const query = useQuery();
  const rows = useRead("usage", { days: DAYS }, POLL_MS).data ?? [];
  const measures = Object.keys(MEASURES) as (keyof Spend)[];
  const measure = measures.find((name) => name === query.get("plot")) ??
    measures.find((name) => rows.some((row) => row[name] > 0)) ?? "costMicroUsd";
  const [label, format] = MEASURES[measure];
  const days = Array.from({ length: DAYS }, (_, at) => {
    const date = new Date(Date.now() - (DAYS - 1 - at) * DAY_MS);
    const spent = rows.filter(({ day }) => date.toISOString().startsWith(day));
    return { name: dayName.format(date), value: spent.reduce((sum, row) => sum + row[measure], 0) };
  });
  const highest = Math.max(...days.map(({ value }) => value));
  const total = days.reduce((sum, { value }) => sum + value, 0);
  const tabs = measures.map((name) => (
    { label: MEASURES[name][0], url: query.with({ plot: name }), current: name === measure }
  ));
  return (
    <Section title="Spend by day" actions={<Tabs name="Measure" tabs={tabs} />}>
      <figure class="card plot">
        <figcaption class="row">
          <b>{format(total)}</b>
          <span class="muted grow">in the last {plural(DAYS, "day")} (UTC)</span>
          {highest > 0 && <span class="muted">Peak {format(highest)}</span>}
        </figcaption>
        <div class="bars" role="list" aria-label={`${label} by day`}>
          {days.map(({ name, value }, at) => (
            <div key={name} role="listitem" title={`${name}: ${format(value)}`}>
              <i
                class={value > 0 ? "spent" : ""}
                style={{ height: `${highest && 100 * value / highest}%` }}
              />
              {(DAYS - 1 - at) % LABELLED_EVERY === 0 && <span>{name}</span>}
            </div>
          ))}
        </div>
      </figure>
    </Section>
  );
}
