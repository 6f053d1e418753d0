import type { Command } from "@commander-js/extra-typings";
import { notice, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import { looksLikeRef } from "../../core/names.ts";
import { formatRef, kindOf } from "../../core/records/uri.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { about, readCommand, spaceCommand, withRequiredBody } from "../options.ts";
import { nameOf } from "../people.ts";
import { perform, show, write } from "../perform.ts";
import { openWorkspace } from "../scope.ts";
import { byline, CREATED, heading, ID, page, person, quoted, text } from "../show/layout.ts";

export function define(comment: Command): void {
  withRequiredBody(
    "the comment",
    spaceCommand(comment, "post", "Comment on a public goal as a guest, in your own repo"),
  )
    .requiredOption("--goal <goal>", "the goal's URI")
    .examples(`radial comment post --goal "$GOAL" --body 'It also fails on Safari.'`)
    .action(async (options) => {
      await write("postComment", options);
      notice("Nobody polls a guest's repo. Send this ref to a member, who can bless it.");
    });

  about(
    "comment",
    spaceCommand(
      comment,
      "bless",
      "Vouch for a guest's comment, which puts a copy in front of agents",
    ),
  )
    .requiredOption("--goal <goal>", "the goal that the comment names")
    .examples(
      'radial comment bless --goal "$GOAL" --comment at://did:plc:…/com.disnetdev.radial.message/3lbq…',
    )
    .action((comment, options) => write("blessComment", { ...options, comment }));

  about(
    "blessing",
    spaceCommand(comment, "retract", "Withdraw a blessing, as its author or an admin"),
    "bless",
  )
    .examples('radial comment retract --bless "$BLESS"')
    .action((blessing, options) => write("retractBlessing", { ...options, blessing }));

  readCommand(comment, "list", "List a goal's blessed comments")
    .requiredOption("--goal <goal>", "the goal")
    .examples('radial comment list --goal "$GOAL"')
    .action(async (options) => {
      await printTable((await perform("showGoal", { ...options, limit: 1 })).output.blessings, [
        ID,
        person("guest", ({ guest }) => guest),
        person("blessed by", ({ author }) => author),
        CREATED,
        text("body", ({ body }) => firstLine(body)),
      ], "No blessed comments.");
    });

  about(
    "comment",
    readCommand(
      comment,
      "show",
      "Show a blessing, or fetch a guest's comment to read before blessing it",
    ),
  )
    .examples('radial comment show "$BLESS"')
    .action(async (name, options) => {
      if (looksLikeRef(name) && kindOf(name.trim()) === "message") {
        return await showUnblessed(name, options);
      }
      await show("showBlessing", { ...options, blessing: name }, (_, blessing) =>
        page(
          heading(`Comment from ${nameOf(blessing.guest)}`, {
            id: blessing.id,
            "blessed by": byline(blessing),
            original: formatRef(blessing.comment),
            ref: formatRef(blessing),
          }),
          quoted(blessing.body),
        ));
    });
}

async function showUnblessed(ref: string, { offline }: { offline?: boolean }): Promise<void> {
  if (offline) throw new RadialError("a guest's comment is only on their PDS; drop --offline");
  const { fetchComment } = await import("../../core/operations/guest-comment.ts");
  const { fetchRecord } = await import("../../core/pds/records.ts");
  // It belongs to no space, so this machine need not hold one.
  const comment = await fetchComment({
    fetchRecord: (it) => fetchRecord(openWorkspace(), it.uri, it),
  }, ref);
  const { goal, createdAt, body } = comment.value;
  printResult(
    comment,
    () =>
      page(
        heading("A guest's comment", { goal, created: createdAt, ref: formatRef(comment) }),
        quoted(body),
      ),
  );
}
