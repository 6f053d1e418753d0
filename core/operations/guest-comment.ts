import { RadialError, UsageError } from "../errors.ts";
import { parseRef } from "../records/ref.ts";
import type { Records, Ref } from "../records/types.ts";
import { kindOf } from "../records/uri.ts";
import { problemWith } from "../records/validate.ts";
import type { Context } from "./operation.ts";

/** A guest has no grant, so their comment is in their own repo and in no replica. */
export async function fetchComment(
  { fetchRecord }: Pick<Context, "fetchRecord">,
  text: string,
): Promise<Ref & { value: Records["message"] }> {
  const { uri, cid } = parseRef(text);
  if (kindOf(uri) !== "message") {
    throw new UsageError(
      `${uri} is not a message; give the ref that \`radial comment post\` printed`,
    );
  }
  const record = await fetchRecord({ uri, cid });
  const problem = problemWith("message", record.value);
  if (!problem) return { ...record, value: record.value as Records["message"] };
  throw new RadialError(
    `${uri} is not a valid comment (${problem}); ask its author to post it again`,
  );
}
