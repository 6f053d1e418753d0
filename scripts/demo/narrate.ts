import { paint } from "../../core/command/colour.ts";
import { print } from "../../core/command/output.ts";
import { shellWord } from "../../core/text/shell.ts";
import type { Child, Result } from "../../rig/child.ts";

const ECHO_MS = 50;

export function chapter(title: string): void {
  print(`\n${paint("bold", `== ${title}`)}`);
}

export function say(text: string): void {
  print(text);
}

export function typed(words: string[]): void {
  print(paint("cyan", `$ ${words.map(shellWord).join(" ")}`));
}

export function quote(text: string): void {
  for (const line of text.replace(/\n$/, "").split("\n")) print(`  ${line}`.trimEnd());
}

/** Shows a program's progress as it comes, then its result, then the commands that it offers. */
export async function relay(child: Child): Promise<Result> {
  let shown = 0;
  const flush = (): void => {
    const offer = child.stderr.indexOf("\nNext:");
    const end = offer < 0 ? child.stderr.lastIndexOf("\n") + 1 : offer;
    if (end > shown) quote(child.stderr.slice(shown, end));
    shown = Math.max(shown, end);
  };
  const timer = setInterval(flush, ECHO_MS);
  const result = await child.exited.finally(() => clearInterval(timer));
  flush();
  const rest = result.stdout + result.stderr.slice(shown);
  if (rest.trim()) quote(rest);
  return result;
}
