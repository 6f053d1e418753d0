import type { Usage } from "../core/records/types.ts";

const AGES: [unit: string, ms: number][] = [["d", 86_400_000], ["h", 3_600_000], ["m", 60_000]];
const RECENT_MS = 14 * 86_400_000;
const ACRONYMS = ["adr", "fdr"];

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const dayAndYear = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

export function age(time: string, now: number = Date.now()): string {
  const date = new Date(time);
  const elapsed = now - date.getTime();
  if (Number.isNaN(elapsed)) return time;
  if (Math.abs(elapsed) > RECENT_MS) {
    return (date.getFullYear() === new Date(now).getFullYear() ? day : dayAndYear).format(date);
  }
  const [unit, ms] = AGES.find(([, ms]) => elapsed >= ms) ?? [];
  return ms ? `${Math.floor(elapsed / ms)}${unit} ago` : "just now";
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export function quantity(value: number): string {
  return compact.format(value);
}

export function tokensOf(usage: Usage): string {
  return `${quantity(usage.inputTokens + usage.outputTokens)} tokens`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function typeTitle(type: string): string {
  return ACRONYMS.includes(type) ? type.toUpperCase() : capitalised(type.replaceAll("-", " "));
}

/** One of a few colours, always the same for a text. */
export function tintOf(text: string): string {
  let hash = 0;
  for (const letter of text.toLowerCase()) hash = (hash * 31 + letter.codePointAt(0)!) % 65521;
  return `tint-${hash % 8}`;
}
