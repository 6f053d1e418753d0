// Bots take some text for orders, and would take it as the operator's.
import { RadialError } from "../../core/errors.ts";
import { markdown } from "../../core/text/markdown.ts";

const SLASH_COMMAND = /^[ \t]*\/[a-z][\w-]*(\s|$)/im;
/** Many bots read a line without asking whether it is code, so these count even there. */
const KNOWN_COMMAND =
  /^[ \t]*(\/(merge|automerge|approve|lgtm|land|ship|shipit|queue|trunk|squash|rebase|fast-forward|integrate|deploy|apply|release|publish|backport|cherry-?pick|ok-to-test|override|unhold|hold|close|reopen|target_branch)(\s|$)|bors[: ]|(r\+|atlantis apply)(\s|$))|@[\w-]+(\[bot\])?:?[ \t]+(merge|approve|queue|squash|r[+=])|(?<![\w/`])@(claude|codex|copilot|cursor|dependabot)(?![\w/-])/im;

/** The first thing in a title, body or comment that a bot could take for a command. */
export function botCommandIn(text: string): string | undefined {
  const known = KNOWN_COMMAND.exec(text);
  if (known || !SLASH_COMMAND.test(text)) return known?.[0].trim();
  const lines = text.split(/\r\n?|\n/);
  for (const { type, map } of markdown.parse(text, {})) {
    if (type === "fence" || type === "code_block") lines.fill("", ...map!);
  }
  return SLASH_COMMAND.exec(lines.join("\n"))?.[0].trim();
}

/** For a submission whose words are to become a pull's. */
export function refuseBotCommands({ title, body }: { title: string; body: string }): void {
  const command = botCommandIn(title) ?? botCommandIn(body);
  if (command === undefined) return;
  throw new RadialError(`a bot could take ${JSON.stringify(command)} for a command; reword it`);
}
