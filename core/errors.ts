/** A failure that a user can act on. Its message is one line: the cause, then the remedy. */
export class RadialError extends Error {
  override name = "RadialError";
}

/** The command line was wrong, as opposed to the work failing. */
export class UsageError extends RadialError {
  override name = "UsageError";
}

/** A service could not be reached or asked us to wait, so the same call may succeed later. */
export class UnavailableError extends RadialError {
  override name = "UnavailableError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
