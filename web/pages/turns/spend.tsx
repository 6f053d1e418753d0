import type { VNode } from "preact";
import { useState } from "preact/hooks";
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

const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  Home: -DAYS,
  End: DAYS,
};

const MEASURES: Record<keyof Spend, [label: string, format: (value: number) => string]> = {
  costMicroUsd: ["Cost", dollars],
  tokens: ["Tokens", quantity],
  turns: ["Turns", quantity],
};

const dayName = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export function SpendPlot(): VNode {
  const query = useQuery();
  const [picked, setPicked] = useState(DAYS - 1);
  const pick = (at: number): void => setPicked(Math.max(0, Math.min(DAYS - 1, at)));
  const point = ({ clientX, currentTarget }: PointerEvent): void => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    pick(Math.floor(DAYS * (clientX - left) / width));
  };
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
  const reading = `${days[picked].name}: ${format(days[picked].value)}`;
  const tabs = measures.map((name) => (
    { label: MEASURES[name][0], url: query.with({ plot: name }), current: name === measure }
  ));
  return (
    <Section title="Spend by day" actions={<Tabs name="Measure" tabs={tabs} />}>
      <figure class="card plot">
        <figcaption class="row wrap">
          <b>{format(total)}</b>
          <span class="muted grow">in the last {plural(DAYS, "day")} (UTC)</span>
          <span class="reading">{reading}</span>
        </figcaption>
        <div
          class="bars"
          role="slider"
          tabIndex={0}
          aria-label={`${label} by day`}
          aria-valuemin={0}
          aria-valuemax={DAYS - 1}
          aria-valuenow={picked}
          aria-valuetext={reading}
          onPointerDown={point}
          onPointerMove={point}
          onKeyDown={(event) => {
            if (!Object.hasOwn(STEPS, event.key)) return;
            event.preventDefault();
            pick(picked + STEPS[event.key]);
          }}
        >
          {days.map(({ name, value }, at) => (
            <div key={name} class={at === picked ? "picked" : ""}>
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
