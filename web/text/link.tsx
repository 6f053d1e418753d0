import type { ComponentChildren, VNode } from "preact";
import { href } from "../server.ts";

/** A link that someone else wrote. Only the web, mail and this space's records are followed. */
export function Link({ to, children }: { to: string; children: ComponentChildren }): VNode {
  if (/^at:\/\//.test(to)) {
    return <a href={href(`/go?to=${encodeURIComponent(to)}`)}>{children}</a>;
  }
  if (!/^(https?:\/\/|mailto:)/i.test(to)) return <span title={to}>{children}</span>;
  return <a href={to} title={to} target="_blank" rel="noopener noreferrer">{children}</a>;
}
