import * as attempts from "../../actions/attempts.ts";
import { readAttempt } from "../attempt.ts";
import { write } from "../operation.ts";

export const pickAttempt = write({
  summary: "Picks one of several attempts, and closes the others' branches and pull requests " +
    "for good. Use it only for a pick that the user has made.",
  input: ({ text }) => ({ attempt: text.describe("The attempt's request or artifact") }),
  refs: ["attempt"],
  run: (context, { attempt }) =>
    attempts.pickAttempt(context, { request: readAttempt(context.index, attempt).uri }),
});
