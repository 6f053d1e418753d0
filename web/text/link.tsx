import type { ComponentChildren, VNode } from "preact";
import { messageOf } from "../../core/errors.ts";
import { linksIn } from "../../core/records/attachment.ts";
import { href, readFile } from "../server.ts";
import { toast } from "../ui/toast.tsx";

const SAVE_MS = 60_000;

/** The server wants a token, which a plain link cannot send. */
async function save(event: MouseEvent, uri: string): Promise<void> {
  event.preventDefault();
  const download = (event.currentTarget as HTMLElement).textContent ?? "";
  try {
    const file = await readFile(uri);
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVE_MS);
  } catch (error) {
    toast(messageOf(error), "failure");
  }
}

/** A link that someone else wrote. Only the web, mail and this space's records are followed. */
export function Link({ to, children }: { to: string; children: ComponentChildren }): VNode {
  if (linksIn(to)[0] === to) {
    return <a href="#" title="Save this file" onClick={(event) => save(event, to)}>{children}</a>;
  }
  if (/^at:\/\//.test(to)) {
    return <a href={href(`/go?to=${encodeURIComponent(to)}`)}>{children}</a>;
  }
  if (!/^(https?:\/\/|mailto:)/i.test(to)) return <span title={to}>{children}</span>;
  return <a href={to} title={to} target="_blank" rel="noopener noreferrer">{children}</a>;
}
