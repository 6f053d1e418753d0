// Bots take some text for orders, and would take it as the operator's.
import { RadialError } from "../../core/errors.ts";
import { markdown } from "../../core/text/markdown.ts";

const SLASH_COMMAND = /^[ \t]*\/[a-z][\w-]*(\s|$)/im;
/** Many bots read a line without asking whether it is code, so these count even there. */
const KNOWN_COMMAND =
  /^[ \t]*(\/(merge|automerge|approve|lgtm|land|ship|shipit|queue|trunk|squash|rebase|fast-forward|integrate|deploy|apply|release|publish|backport|cherry-?pick|ok-to-test|override|unhold|hold|close|reopen|target_branch)(\s|$)|bors[: ]|(r\+|atlantis apply)(\s|$))|@[\w-]+(\[bot\])?:?[ \t]+(merge|approve|queue|squash|r[+=])|(?<![\w/`])@(claude|codex|copilot|cursor|dependabot)(?![\w/-])/gim;
/** It has no width, and no bot takes it for a space or a letter. */
const WORD_JOINER = "\u2060";

/** The first thing in a title, body or comment that a bot could take for a command. */
export function botCommandIn(text: string): string | undefined {
  const known = text.match(KNOWN_COMMAND);
  if (known || !SLASH_COMMAND.test(text)) return known?.[0].trim();
  return SLASH_COMMAND.exec(withCodeLines(text, () => ""))?.[0].trim();
}

/** Text that looks the same, and in whose code blocks no bot finds a command. */
export function withHarmlessCode(text: string): string {
  if (!text.match(KNOWN_COMMAND)) return text;
  const broken = (command: string): string => command.replace(/\S/, `$&${WORD_JOINER}`);
  return withCodeLines(text, (line) => line.replace(KNOWN_COMMAND, broken));
}

/** For a submission whose words are to become a pull's, through `pullBody`. */
export function refuseBotCommands({ title, body }: { title: string; body: string }): void {
  const command = botCommandIn(title) ?? botCommandIn(withHarmlessCode(body));
  if (command === undefined) return;
  throw new RadialError(
    `a bot could take ${
      JSON.stringify(command)
    } for a command; reword it, or put it in a code block`,
  );
}

function withCodeLines(text: string, change: (line: string) => string): string {
  const lines = text.split(/\r\n?|\n/);
  for (const { type, map } of markdown.parse(text, {})) {
    if (type !== "fence" && type !== "code_block") continue;
    for (let at = map![0]; at < map![1]; at++) lines[at] = change(lines[at]);
  }
  return lines.join("\n");
}
