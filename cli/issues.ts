// What `radial import` and `radial run ISSUE_URL` share.
import { notice } from "../core/command/output.ts";
import { ConsentError } from "../core/issues/issue.ts";

/** Runs an import. If that would publish what is not public, it asks, and runs it again. */
export async function withConsent<T>(
  given: boolean,
  work: (agreed: boolean) => T | Promise<T>,
): Promise<T> {
  try {
    return await work(given);
  } catch (error) {
    if (!(error instanceof ConsentError)) throw error;
    const { canPrompt, confirm } = await import("../core/command/prompt.ts");
    if (!canPrompt()) throw error;
    notice(`${error.effect[0].toUpperCase()}${error.effect.slice(1)}.`);
    if (!await confirm("Publish?")) throw error;
    return await work(true);
  }
}
