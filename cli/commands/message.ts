import { type Command, Option } from "@commander-js/extra-typings";
import { collect } from "../../core/command/options.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { about, attachOption, readCommand, spaceCommand, withRequiredBody } from "../options.ts";
import { list, show, write } from "../perform.ts";
import { AUTHOR, CREATED, ID, text } from "../show/layout.ts";
import { messagePage } from "../show/work.ts";

export function define(message: Command): void {
  withRequiredBody(
    "the message",
    spaceCommand(message, "post", "Write in a goal's or project's thread"),
  )
    .addOption(attachOption())
    .option("--goal <goal>", "in this goal's thread")
    .option("--project <project>", "in this project's own thread")
    .option("--artifact <artifact>", "about this version")
    .option("--parent <message>", "as a reply; replying to a question unparks its request")
    .option("--mention <member>", "a handle or DID that it addresses (repeatable)", collect)
    .option("--re <request>", "as a question that parks this request")
    .addOption(
      new Option("--decline <request>", "turn down this request, which is assigned to you")
        .conflicts("re"),
    )
    .option("--answers <request>", "as the result of this answer request")
    .examples(
      `radial message post --goal "$GOAL" --mention bob.example --body 'Is this still needed?'`,
      `radial message post --parent "$QUESTION" --body 'Use the existing queue.'`,
    )
    .action((options) => write("postMessage", options));

  withRequiredBody(
    "the new text",
    about("message", spaceCommand(message, "edit", "Reword a message that you wrote")),
  )
    .examples(`radial message edit "$MESSAGE" --body 'Use the new queue.'`)
    .action((message, options) => write("editMessage", { ...options, message }));

  readCommand(message, "list", "Print a thread, the oldest message first")
    .option("--goal <goal>", "this goal's, with the messages on its artifacts")
    .option("--project <project>", "this project's own")
    .option("--unanswered", "only questions that still park a request")
    .examples(
      'radial message list --goal "$GOAL"',
      'QUESTION=$(radial message list --goal "$GOAL" --unanswered | cut -f1)',
    )
    .action((options) =>
      list("listMessages", { ...options, limit: Infinity }, () => [
        ID,
        AUTHOR,
        CREATED,
        { header: "flags", value: ({ flags }) => flags.join(",") },
        text("body", ({ body }) => firstLine(body)),
      ], "No messages match.")
    );

  about("message", readCommand(message, "show", "Show a whole message"))
    .examples('radial message show "$QUESTION"')
    .action((message, options) => show("showMessage", { ...options, message }, messagePage));
}
