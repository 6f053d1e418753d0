import { type Command, Option } from "@commander-js/extra-typings";
import { collect, examples } from "../../core/command/options.ts";
import { printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { findEntry } from "../../core/names.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { readThread } from "../operations/reading.ts";
import { about, readCommand, requireBody, spaceCommand, withBody } from "../options.ts";
import { openScope } from "../scope.ts";
import { AUTHOR, CREATED, ID, text } from "../show/layout.ts";
import { messagePage } from "../show/work.ts";

export function define(message: Command): void {
  withBody("the message", spaceCommand(message, "post", "Write in a goal's or project's thread"))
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
    .addHelpText(
      "after",
      examples(
        `radial message post --goal "$GOAL" --mention bob.example --body 'Is this still needed?'`,
        `radial message post --parent "$QUESTION" --body 'Use the existing queue.'`,
      ),
    )
    .action(async (options) => {
      const { fileMessage } = await import("../operations/filing.ts");
      printRef(await fileMessage({ ...options, body: await requireBody(options) }));
    });

  readCommand(message, "list", "Print a thread, the oldest message first")
    .option("--goal <goal>", "this goal's, with the messages on its artifacts")
    .option("--project <project>", "this project's own")
    .option("--unanswered", "only questions that still park a request")
    .addHelpText(
      "after",
      examples(
        'radial message list --goal "$GOAL"',
        'QUESTION=$(radial message list --goal "$GOAL" --unanswered | cut -f1)',
      ),
    )
    .action(async (options) => {
      const { index } = await openScope(options, options.goal, options.project);
      await printTable(readThread(index, options), [
        ID,
        AUTHOR,
        CREATED,
        { header: "flags", value: ({ flags }) => flags.join(",") },
        text("body", ({ body }) => firstLine(body)),
      ], "No messages match.");
    });

  about("message", readCommand(message, "show", "Show a whole message"))
    .addHelpText("after", examples('radial message show "$QUESTION"'))
    .action(async (name, options) => {
      const { index } = await openScope(options, name);
      const message = findEntry(index, "message", name, (uri) => index.message(uri));
      printResult(message, () => messagePage(index, message));
    });
}
