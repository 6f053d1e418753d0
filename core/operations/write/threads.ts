import { dismiss } from "../../actions/inbox.ts";
import * as messages from "../../actions/message.ts";
import { RadialError } from "../../errors.ts";
import { looksLikeRef, recordNamed } from "../../names.ts";
import { parseRef } from "../../records/ref.ts";
import { write } from "../operation.ts";

export const editMessage = write({
  summary: "Rewords a message that the user wrote.",
  input: ({ text, markdown }) => ({ message: text, body: markdown }),
  refs: ["message"],
  run: (context, { message, body }) =>
    messages.editMessage(context, {
      message: recordNamed(context.index, "message", message),
      body,
    }),
});

export const dismissItem = write({
  summary: "Takes a mention, a failure or an undelivered message out of the user's inbox.",
  input: ({ text }) => ({ item: text.describe("The id or ref of the item's subject") }),
  refs: ["item"],
  run(context, { item }) {
    const name = looksLikeRef(item) ? parseRef(item).uri : item.trim().toLowerCase();
    const about = context.index.inbox(context.actor.did)
      .filter(({ subject }) => subject.uri === name || subject.id === name);
    if (about.length > 0) return dismiss(context, about);
    throw new RadialError(`${item} is not in your inbox; see \`radial inbox\``);
  },
});
