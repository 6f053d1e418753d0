import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ChevronRight, CircleAlert, Copy, Info, type LucideIcon, SearchX } from "lucide-preact";
import { href } from "../server.ts";
import { Button } from "./button.tsx";
import { Sentence } from "./sentence.tsx";
import { copy } from "./toast.tsx";

const SHOWN_AT_FIRST = 30;

interface PageProps {
  title: string;
  parent?: { title: string; path: string };
  /** The page has a heading of its own, so the bar shows this in place of the title. */
  crumb?: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, parent, crumb, actions, children }: PageProps): VNode {
  useEffect(() => void (document.title = `${title} · Radial`), [title]);
  return (
    <>
      <div class="bar">
        {parent && (
          <>
            <a class="muted clip" href={href(parent.path)}>{parent.title}</a>
            <ChevronRight class="faint" />
          </>
        )}
        {crumb ? <span class="clip">{crumb}</span> : <h1 class="clip">{title}</h1>}
        <div class="grow" />
        {actions}
      </div>
      {children}
    </>
  );
}

/** A page whose data has not come, or cannot. */
export function Pending({ error }: { error?: string }): VNode {
  if (!error) return <div class="bar" aria-busy="true" />;
  return (
    <Page title="Cannot show this">
      <Empty icon={SearchX} title="This page cannot be shown">
        <p>
          <Sentence text={error} />
        </p>
        <a class="button" href={href("/goals")}>Go to the goals</a>
      </Empty>
    </Page>
  );
}

export function Empty(
  { icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ComponentChildren },
): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  count?: number;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, count, actions, children }: SectionProps): VNode {
  return (
    <section class="section" aria-label={title}>
      <div class="section-head">
        <h2>{title}</h2>
        {!!count && <span class="muted">{count.toLocaleString("en")}</span>}
        <div class="grow" />
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Notice(
  { tone, text, alert, children }: {
    tone: "red" | "amber" | "grey";
    text: string;
    alert?: boolean;
    children?: ComponentChildren;
  },
): VNode {
  return (
    <p class={`notice ${tone}`} role={alert ? "alert" : undefined}>
      {tone === "grey" ? <Info /> : <CircleAlert />}
      <Sentence text={text} />
      {children}
    </p>
  );
}

export function CommandLine({ text }: { text: string }): VNode {
  return (
    <div class="command">
      <code>{text}</code>
      <Button look="quiet" icon={Copy} label="Copy" onClick={() => copy(text)} />
    </div>
  );
}

export interface Tab {
  label: ComponentChildren;
  url: string;
  current: boolean;
}

export function Tabs(
  { name, tabs, look }: { name: string; tabs: Tab[]; look?: "underlined" },
): VNode {
  return (
    <div role="group" class={look ?? "segments"} aria-label={name}>
      {tabs.map(({ label, url, current }, at) => (
        <a key={at} href={url} aria-current={current ? "true" : undefined}>{label}</a>
      ))}
    </div>
  );
}

/** The start of a long list, and a button that doubles what is shown. */
export function Some<Item>(
  { of, atLeast = 0, children }: { of: Item[]; atLeast?: number; children(item: Item): VNode },
): VNode {
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const shown = Math.max(limit, atLeast);
  return (
    <>
      {of.slice(0, shown).map((item) => children(item))}
      {of.length > shown && (
        <div class="more">
          <Button look="quiet" onClick={() => setLimit(shown * 2)}>
            Show more ({(of.length - shown).toLocaleString("en")} left)
          </Button>
        </div>
      )}
    </>
  );
}
